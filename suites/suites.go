// Package suites knows what a test is. It has an adapter for each framework,
// which lists a suite's tests, gives the command that runs some of them, and
// judges them by what that process left behind.
package suites

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// The kinds of suite.
const (
	GTest   = "gtest"
	Catch2  = "catch2"
	CTest   = "ctest"
	Pytest  = "pytest"
	Command = "command"
)

var adapters = map[string]func(Suite) (Adapter, error){
	GTest:   openGTest,
	Catch2:  openCatch2,
	CTest:   openCTest,
	Pytest:  openPytest,
	Command: openCommand,
}

// Kinds lists the kinds of suite that Open accepts.
func Kinds() []string { return slices.Sorted(maps.Keys(adapters)) }

// Suite says where some tests are and how they are run.
type Suite struct {
	Name    string
	Kind    string
	Paths   []string // a program, a build folder, or pytest's files, folders and node ids
	Args    []string // for each test program
	Env     []string // the whole environment for listing
	Dir     string   // the working folder, absolute
	Python  string   // the interpreter; by default the one behind pytest on PATH
	Keyword string   // an expression as for -k
	Marker  string   // an expression as for -m
	Whole   []string // globs for the ctest entries whose cases must not be split up
	Scratch string   // a folder of the suite's own that lasts for the whole run
}

// Open returns the adapter for s. It starts no test program.
func Open(s Suite) (Adapter, error) {
	open, ok := adapters[s.Kind]
	if !ok {
		return nil, fmt.Errorf("%w: no kind of suite is called %q", ErrUsage, s.Kind)
	}
	return open(s)
}

// ErrUsage marks an error that the caller's arguments or paths caused.
var ErrUsage = errors.New("bad usage")

// Exec runs a command to its end, under the caller's time limit, and returns
// what it printed. It may be called concurrently.
type Exec func(isolate.Command) (exit isolate.Exit, output string, err error)

// Adapter lists one suite.
type Adapter interface {
	// List returns the tests that the suite's Keyword and Marker select. A part
	// of the suite that can't be listed becomes a Case settled as an error.
	List(Exec) (Listing, error)
}

// Listing is a suite's tests, in the framework's own order.
type Listing struct {
	Cases      []Case
	Deselected int
}

// Case is one test.
type Case struct {
	Name    string // the framework's own
	File    string
	Line    int
	Program Program  // runs it; comparable, and equal for cases that could share a process
	Settled *Outcome // set if there is nothing to run: it is disabled, or failed to be listed
	Needs   *Needs   // nil if it has none

	markers []string
}

// Needs is what a test's own build system says of how to schedule it.
type Needs struct {
	Entry      string // the name that other tests know it by; cases split from one entry share it
	Timeout    time.Duration
	Processors int
	Serial     bool      // nothing may run beside it
	Locks      []string  // no two holders of one run at once
	GPUs       []float64 // the share that it takes of each GPU that it asks for, up to 1
	After      []string  // entries that end before it starts, if they are selected
	Requires   []string  // entries that must also have passed; selected along with it
	Cleanup    []string  // entries selected along with it, whose After names it
}

// Launch is one process's worth of work.
type Launch struct {
	Cases   []Case
	Env     []string // the whole environment, to which Command may add
	Scratch string   // an empty folder, for the framework's record of the tests
	GPUs    []int    // for each of Needs.GPUs, its index among the GPUs that the process sees
}

// ProcessResult is what a process left when it ended by itself.
type ProcessResult struct {
	Exit   isolate.Exit
	Output string // the head and the tail, if it was long
	Cut    bool   // Output has lost its middle
}

// Remains is the former name of [ProcessResult].
type Remains = ProcessResult

// Outcome is a framework's word on one test.
type Outcome struct {
	Status   result.Status
	Message  string
	Warning  string
	Duration time.Duration // of the test's own code, if the framework timed it
	Finished bool          // the framework recorded its end, whatever happened afterwards
	Fault    int           // the CUDA error that synchronising after the test returned
}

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

// Forker is a Program whose start is so slow that a parent should pay for it
// and fork a child for each Launch, one at a time.
//
// The parent talks through the FIFOs "requests" and "replies" in its scratch
// folder, a line at a time. It first replies "ready", or why it can't fork.
// Each request is then an [isolate.Command] from Command, as JSON. The parent
// forks a child that acts as that command would have, and replies with the
// child's exit code, or its signal negated.
type Forker interface {
	// Parent returns the command of a parent that can run any of l.Cases, or
	// any case at all if there are none.
	Parent(l Launch) (isolate.Command, error)
	// Forking says in words how children start, and whether they are forked at
	// all. Until the suite is listed this is a guess; a parent is of no use
	// once the words have changed.
	Forking() (how string, forks bool)
}

// Finisher is an Adapter that has something to add up after the last test.
type Finisher interface {
	// Finish returns a report to show, if any, and whether the suite passed.
	Finish(Exec) (report string, ok bool, err error)
}
