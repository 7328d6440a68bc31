// Package check says what a checker is. The rest of cordon knows checkers only
// through these types, and through the table in package checkers.
//
// A checker watches a test's process for bugs that the test itself would not
// notice. compute-sanitizer is one. It offers one or more tools, such as
// memcheck and racecheck. A process runs under at most one tool that was chosen
// by name, and under any number that join in by themselves.
//
// A watch is one tool's part in one process: it changes the command before the
// process starts, and adds to the evidence once the process has ended. The
// evidence holds findings, one for each bug, and says whether the tool saw
// everything. A self-test is a program with a planted bug, which a checker must
// catch before its silence is trusted.
//
// What is done with findings serves every checker. Package finding folds and
// signs them, package rules suppresses them, and package symbol reads the names
// in their stacks.
package check

import (
	"context"
	"io"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Checker is a row of the [Table]. Only Name, Tools and Find are required.
type Checker struct {
	Name  string // in messages, after "the"
	Tools []Tool
	Kinds []Kind
	// Changes are its rows in the table by which verdicts are given. Those that don't provoke
	// are what it imposes on a test's first attempt, as a screen.
	Changes []verdict.Change
	// External is set if it is a program that the user installs.
	External bool
	// BuiltinRules is a suppressions file for what it reports of correct programs.
	BuiltinRules []byte

	// Find readies the checker on this machine. Its error gives the remedy.
	Find func(context.Context, Settings) (Installed, error)
	// CheckArgs refuses arguments for a tool that would keep cordon from seeing a bug.
	CheckArgs func(args []string) error
	// Mute returns the environment for a command that only lists tests, in which a
	// tool that is part of the program leaves its exit code alone.
	Mute func(env []string) []string
	// ReadLog reads saved output, which may hold any other text too. The tool
	// that wrote it is empty if it is not known. An error is one of reading.
	ReadLog func(log io.Reader, tool string) (Report, error)
	// ImportRules converts suppressions from the checker's own format, and names
	// those that it leaves out.
	ImportRules func(w io.Writer, theirs io.Reader) (skipped []string, err error)
}

// Tool is one way in which a checker can watch a process.
type Tool struct {
	Name string
	Role Role
	// Joins reports whether the tool watches an attempt that is made under these
	// conditions. It is nil for a tool that is chosen by name, with --tool.
	Joins func(result.Conditions) bool

	// OnlyWith is what a kernel's launch must have, for --sanitize to check it with the tool.
	OnlyWith Trait

	Env        []string // for the test to see
	PoolsOff   bool     // it can't see an overrun inside a memory pool
	PoolsEnv   []string // what it needs otherwise than [PoolsOff] has it
	Slowdown   float64  // how many times its usual timeout a test gets; 0 for no more
	JobsPerGPU int      // how many of its processes keep a GPU busy; 0 for the usual number
}

// Trait is something without which a tool can find nothing.
type Trait int

// The traits. Most tools need none.
const (
	SharedMemory     Trait = iota + 1 // the kernel has some
	AsynchronousWork                  // its test has some
)

// Role is a question that cordon may run a test again to answer.
type Role int

// The roles. Most tools have none.
const (
	NamesFaults        Role = iota + 1 // which kernel caused a fault?
	FindsUninitialized                 // does the test read memory that nothing wrote?
)

// Kind is a sort of finding, as rules name it.
type Kind struct {
	Name string
	Site Site
}

// Site says where a kind of bug happens, and with what consequence.
type Site int

// The sites.
const (
	OnHost      Site = iota
	InKernel         // which runs on
	KillsKernel      // and the context with it
	StopsItself      // the kernel ends the context by its own code, so leaving it unchecked does not help
)

// Settings is what the user asked of the checkers, for the whole run.
type Settings struct {
	Tools      []string            // chosen by name
	First      result.Conditions   // of each test's first attempt
	Paths      map[string]string   // where a checker is installed, by its name, if the user said
	Args       map[string][]string // for a tool, by its name
	Jobs       int                 // how many processes run at a time
	MaxReports int                 // the most to read of one process
	LeakCheck  bool
	Root       string   // the project's folder
	OwnKernels []string // globs of the files whose kernels are the project's, if the user said
	Scratch    string   // a folder that lasts as long as the run
}

// Report is what a checker read in some stretch of output.
type Report struct {
	Findings  []result.Finding
	Unchecked string // why the checker may have missed a bug, or ""
	Absent    bool   // nothing in the output is this checker's
}
