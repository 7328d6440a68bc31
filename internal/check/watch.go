package check

import (
	"fmt"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// Installed is a checker that was found on this machine. It is safe for
// concurrent use.
type Installed interface {
	fmt.Stringer // says where it is, and its version

	// Describe adds what a run's reports should say of the checker.
	Describe(*result.Info)
	// Watch returns a watch by one of its tools over one process. The watch
	// keeps its files in scratch, which is that process's own folder.
	Watch(tool string, c result.Conditions, scratch string) Watch
	// ForbidsFork says why tests can't be forked from a parent in this run, or "".
	ForbidsFork() string
}

// Prover is an installed checker that has a self-test. Every checker of GPU code
// is one, since a new driver or GPU can blind it without a word.
type Prover interface {
	// Prove returns an error unless the checker catches the self-test's bug.
	Prove(SelfTest) error
}

// Watch is one tool's part in one process.
//
// Where tests are forked from a parent, the parent is prepared by one watch,
// which is never read. Each child is then prepared and read by a watch of its
// own, which can change the child's environment but not its program. A tool
// that can't tell children apart returns a [SharedWatch] instead.
type Watch interface {
	// Prepare returns the command to run in place of c.
	Prepare(c isolate.Command) (isolate.Command, error)
	// Read adds what the tool saw, once the process has ended.
	Read(*Evidence)
}

// SharedWatch is a watch over a parent that also covers the children which it
// forks, one at a time.
type SharedWatch interface {
	LiveWatch
	// ReadChild adds what the tool saw of the child that has just ended.
	ReadChild(*Evidence)
	// ReadStrays returns what the tool has seen since the last child, or before
	// the first. If the parent has exited, it also vouches for the whole.
	ReadStrays(exited bool) Report
	// Full reports whether the tool has too little room left for another child.
	Full() bool
}

// LiveWatch is a watch whose findings can be seen while the process runs.
type LiveWatch interface {
	Watch
	// Peek returns those that it has reported in full so far, and whether it can report
	// no more. It may be called while the process is read.
	Peek() (findings []result.Finding, full bool)
}

// StreamWatch is a watch that sees which streams a process gives work to.
type StreamWatch interface {
	Watch
	// SeveralStreams reports whether that has been more than one so far, with no
	// sign of a bug that ending the process would lose. It is called while the
	// process runs.
	SeveralStreams() bool
}

// Evidence is what is known of a process that has ended.
type Evidence struct {
	Exit   isolate.Exit // a watch that wrapped the command puts the program's own here
	Output string
	// Attempt takes the findings, and whatever else a tool observed. It holds for
	// every test of the process.
	Attempt *result.Attempt
}

// Add adds a report's findings, and its reason to doubt that they are all.
func (e *Evidence) Add(r Report) {
	e.Attempt.Findings = append(e.Attempt.Findings, r.Findings...)
	e.Attempt.Unchecked = joinReasons(e.Attempt.Unchecked, r.Unchecked)
}

func joinReasons(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}

// SelfTest is a program whose kernel writes just past the end of its buffer.
type SelfTest struct {
	Command isolate.Command
	Kernel  string // its name
	// MissingWait is another, which counts on a stream's work without waiting for it, and
	// prints Late if that was not done in time.
	MissingWait isolate.Command
	Late        string
	GPU         string // the UUID of the one that it runs on
	Scratch     string
	// Run runs a command, and returns how it ended and what it printed.
	Run func(isolate.Command) (isolate.Exit, string, error)
}

// Under runs the self-test under a watch.
func (s SelfTest) Under(w Watch) (*Evidence, error) {
	command, err := w.Prepare(s.Command)
	if err != nil {
		return nil, err
	}
	e := &Evidence{Attempt: &result.Attempt{}}
	if e.Exit, e.Output, err = s.Run(command); err != nil {
		return nil, err
	}
	w.Read(e)
	return e, nil
}
