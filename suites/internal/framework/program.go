package framework

import (
	"errors"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// Launch is one process's worth of work.
type Launch struct {
	Cases   []Case
	Args    []string // for the test program, after the suite's
	Env     []string // the whole environment, to which Command may add
	Scratch string   // an empty folder, for the framework's record of the tests
	GPUs    []int    // for each of Needs.GPUs, its index among the GPUs that the process sees
	Units   [][]int  // for each of Needs.Demands, the unit that gives each of its amounts
	// Fed is set if the process is to ask for more cases, as [Feeder] describes, until it
	// has run for about as long as Enough. When it is judged, Cases has those too.
	Fed    bool
	Enough time.Duration
	// MaxFail, unless it is 0, lets a framework stop after this many failures,
	// and leave the other cases "notrun".
	MaxFail int
	// Slowdown is how many times as long the cases may take, for the tools that
	// watch them. It is for a framework that has time limits of its own.
	Slowdown float64
}

// Shared reports whether the process may run more than one case.
func (l Launch) Shared() bool { return l.Fed || len(l.Cases) > 1 }

// ProcessResult is what a process left when it ended by itself.
type ProcessResult struct {
	Exit   isolate.Exit
	Output string // the head and the tail, if it was long
	Cut    bool   // Output has lost its middle
}

// Outcome is a framework's word on one test.
type Outcome struct {
	Status   result.Status
	Message  string
	Warning  string        // a line for each
	Duration time.Duration // of the test's own code, if the framework timed it
	Finished bool          // the framework recorded its end, whatever happened afterwards
	Fault    int           // the CUDA error that synchronising after the test returned

	// Failing is what had gone wrong in a test that is not Finished, if the framework
	// has told of that already. The test is then sure to fail, if it ever ends.
	Failing string
	// EndFailure is what the framework saw fail in the process but in none of its
	// tests, such as a module's teardown. Any of them may have caused it, so Status
	// leaves it out, unless the process had just this one.
	EndFailure string
	// UnstableID is set if the case's name may stand for another test, or for none,
	// in the next process. That could hide a failure, so Warning tells of it.
	UnstableID bool
	// Risk is set if another line of Warning could hide a failure.
	Risk result.Risk
	// Details is what else the framework recorded of the test. It may be nil.
	Details *result.Details
}

// ErrUnrunnable marks an error from [Program.Command] that is the cases' own,
// such as a file that they need and lack. Any other error is the machine's.
var ErrUnrunnable = errors.New("it can't be run")

// Program runs cases.
type Program interface {
	// Command returns the command that runs exactly l.Cases.
	Command(l Launch) (isolate.Command, error)
	// Judge returns an Outcome for each of l.Cases. A case passes only if the
	// framework recorded that it ran and passed, and the exit agrees.
	Judge(l Launch, r ProcessResult) []Outcome
}

// Batcher is a Program that can run many cases in one process, in the order in
// which they were listed.
type Batcher interface {
	// Progress reads a line of output for news that the named case has started
	// or failed. Tests can forge such lines, so they steer but never judge.
	Progress(line string) (name string, failed, ok bool)
}

// Feeder is a Batcher whose process can ask for its cases one by one, in any order.
//
// It asks through the FIFO "wants" in its scratch folder, with a line that tells how many
// of its cases have failed so far. The answer is a line in the FIFO "offers", which is empty
// if there is no more to do. It may ask one case ahead of the one that it runs.
type Feeder interface {
	// Offer returns the answer that stands for a case, without a line break.
	Offer(c Case) []byte
}

// Grouper is a Batcher whose cases come in groups that are written to run
// together, such as the tests of one file.
type Grouper interface {
	// Group returns the beginning that the names of c's group have in common.
	Group(c Case) string
}

// Forker is a Program whose start is so slow that a parent should pay for it
// and fork a child for each Launch, one at a time.
//
// The parent talks through the FIFOs "requests" and "replies" in its scratch
// folder, a line at a time. It first replies "ready", or why it is of no use.
// Each request is then an [isolate.Command] from Command, as JSON. The parent
// forks a child that acts as that command would have, and replies with the
// child's exit code, or its signal negated.
//
// A parent that has collected, and can't fork, may reply "once". It then acts on
// the first request itself, in its own scratch folder, and exits without a reply.
type Forker interface {
	// Parent returns the command of a parent that can run any case.
	Parent(l Launch, mode ForkMode) (isolate.Command, error)
	// Parents returns what parents can do. Until the suite is listed, this is a guess.
	Parents() Parents
	// DescribeStart says in words how the tests start, and why.
	DescribeStart() string
}

// Parents says what the parents of a [Forker] can do.
type Parents struct {
	Fork ForkMode // the most that one can do, and still fork
	// Wait is set if one that has collected is of use: it can fork, or else run one Launch.
	Wait bool
	// AnySlot is set if one may run a Launch of another slot than it was started for.
	AnySlot bool
}

// ForkMode is what a [Forker]'s parent does before its first request.
type ForkMode int

// The ways in which a Forker's tests can start.
const (
	Afresh ForkMode = iota
	AfterImports
	AfterCollecting
)

// Capturer is a Program whose framework takes what tests print into its record.
type Capturer interface {
	// Captured returns that text, and whether any of the tests failed.
	Captured(l Launch) (printed string, failed bool)
}
