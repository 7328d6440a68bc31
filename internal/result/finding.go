package result

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// Finding is one bug that a checker saw. The reports of many threads are
// folded into it, and so are the API errors that follow from it.
type Finding struct {
	Kind         string `json:"kind"`   // invalid-write, race, ...
	Kernel       string `json:"kernel"` // demangled, without return type, template arguments or parameters
	File         string `json:"file"`   // of the access, or for a host-side finding of the call
	Line         int    `json:"line"`
	Count        int    `json:"count"`         // reports folded into it
	SuppressedBy string `json:"suppressed_by"` // a rule's id

	// Signature names the bug across runs: it holds no address or line number.
	// A function's second faulty line in one process has "-2" after it, and so on.
	Signature string  `json:"signature"`
	Tool      string  `json:"tool"`
	Summary   string  `json:"summary"`          // the first line of its first report
	Detail    string  `json:"detail,omitempty"` // that report's other lines, less its frames
	Source    string  `json:"source,omitempty"` // the text of File at Line, if it was at hand
	API       string  `json:"api,omitempty"`
	Error     string  `json:"error,omitempty"`
	Size      int64   `json:"size,omitempty"`
	Origin    string  `json:"origin,omitempty"`       // file name of the module that made the CUDA call
	Device    []Frame `json:"device_stack,omitempty"` // innermost first
	Host      []Frame `json:"host_stack,omitempty"`   // innermost first, from the origin on
	Fatal     bool    `json:"fatal,omitempty"`        // it killed the context, so later kernels went unchecked
	Ranks     []int   `json:"ranks,omitempty"`        // that had it, in order, if a launcher started its test

	Space     string   `json:"space,omitempty"`         // of a kernel's access: global, shared, local, ...
	Warning   bool     `json:"warning,omitempty"`       // its checker ranks it below an error
	Unnoticed bool     `json:"unnoticed,omitempty"`     // a launch failed, and the program never asked
	Race      []Access `json:"race,omitempty"`          // the accesses that race
	Runtime   []Frame  `json:"runtime_stack,omitempty"` // the driver, runtime and launch stub frames before Host

	Caller     *Caller     `json:"caller,omitempty"`     // the user's own line that led to it, if File and Line are not that
	Assertion  string      `json:"assertion,omitempty"`  // the condition of a device assert, if the program printed it
	Allocation *Allocation `json:"allocation,omitempty"` // the one nearest to a bad access, if the checker named it

	// Advisory is set if its tool is part of the program, and has its own way to fail
	// the test. It is only a warning, unless a verdict lays the test's failure to it.
	Advisory bool `json:"advisory,omitempty"`
	SetsExit bool `json:"sets_exit,omitempty"` // the program goes on to its end, where the tool replaces its exit code
	Outlived bool `json:"outlived,omitempty"`  // the program went on, and the tool leaves its exit code alone

	// Unless completes "this is a bug, unless", where its checker can't tell. That depends on the
	// test, so neither a baseline nor the Rule excuses the finding in another.
	Unless string `json:"unless,omitempty"`
	// Rule is a suppressions file that would excuse it. That is set if Unless is, and for a
	// refused call in a test that passed by itself, and so may have meant it.
	Rule string `json:"rule,omitempty"`

	Baseline  string `json:"baseline,omitempty"`  // New or Known, under --baseline
	Tolerated bool   `json:"tolerated,omitempty"` // Known, in a run that fails only on new findings
}

// How a finding stands to the baseline.
const (
	New   = "new"
	Known = "known"
)

// Frame is one level of a device or host stack. Any part may be unknown.
type Frame struct {
	Func   string `json:"func,omitempty"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Module string `json:"module,omitempty"`
	System bool   `json:"system,omitempty"` // toolkit, C library, interpreter or test framework: not the user's code
}

// IsInstalled reports whether the frame is in an installed Python package.
func (f Frame) IsInstalled() bool {
	path := cmp.Or(f.Module, f.File)
	return strings.Contains(path, "/site-packages/") || strings.Contains(path, "/dist-packages/")
}

// Caller is a line of host code that launched a kernel or made a call.
type Caller struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"` // its text, if it was at hand
}

// Access is one side of a race.
type Access struct {
	Direction string `json:"direction"` // read or write
	Frame
}

// Allocation is a block of memory, and where an access fell in or beside it.
type Allocation struct {
	Size   int64 `json:"size"`   // in bytes
	Offset int64 `json:"offset"` // of the access's first byte from the block's: negative before it, Size or more after it
}

// FindingKey is equal for the findings of one bug, in any process of one run.
type FindingKey struct {
	Signature string // less its rank, which depends on what else the process found
	Kernel    string
	Line      int
}

// Key returns what tells f from the other bugs of its run.
func (f Finding) Key() FindingKey {
	signature, _, _ := strings.Cut(f.Signature, "-")
	return FindingKey{signature, f.Kernel, f.Line}
}

// Excused reports whether a rule or the baseline keeps f from failing a test.
func (f Finding) Excused() bool {
	return f.SuppressedBy != "" || f.Tolerated
}

// IsRefusedCall reports whether f is only a CUDA call that returned an error, and
// did no harm. Tests and libraries make such calls on purpose.
func (f Finding) IsRefusedCall() bool { return f.Error != "" && !f.Fatal && !f.Unnoticed }

// Warns reports whether f is advisory, and nothing excuses it.
func (f Finding) Warns() bool { return f.Advisory && !f.Excused() }

// String says in one line what went wrong and where.
func (f Finding) String() string {
	s := f.Kind
	if f.Error != "" {
		s += " " + f.Error
	}
	switch {
	case f.Kernel != "":
		s += " in " + f.Kernel
	case f.API != "":
		s += " in " + f.API
	}
	switch {
	case f.File != "" && f.Line > 0:
		s += fmt.Sprintf(" at %s:%d", filepath.Base(f.File), f.Line)
	case f.Origin != "" && (f.Caller == nil || strings.HasPrefix(f.Origin, "lib")): // a Python binding's name says nothing
		s += " from " + f.Origin
	}
	if c := f.Caller; c != nil {
		s += fmt.Sprintf(", %s at %s:%d", f.CallerVerb(), filepath.Base(c.File), c.Line)
	}
	return s
}

// CallerVerb says what the finding's caller did.
func (f Finding) CallerVerb() string {
	if f.Kernel != "" || len(f.Device) > 0 {
		return "launched"
	}
	return "called"
}

// Open returns the findings that fail a test: those that are neither excused nor advisory.
func Open(findings []Finding) []Finding {
	var open []Finding
	for _, f := range findings {
		if !f.Excused() && !f.Advisory {
			open = append(open, f)
		}
	}
	return open
}

// KnownFinding is a finding in the baseline.
type KnownFinding struct {
	Finding
	Tests []string `json:"tests"` // the ids of those that had it
	// Sanitized is set if it came of --sanitize, so that a test may run without being looked at for it.
	Sanitized bool `json:"sanitized,omitempty"`
}
