package framework

import (
	"errors"
	"time"

	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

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
	Choice  []string // for a BuildTree, the flags by which ctest is to choose among its entries
	Scratch string   // a folder of the suite's own that lasts for the whole run

	// Lister is the command that prints a custom runner's cases. Paths then runs one.
	Lister []string
	// Outcomes holds, by status, a pattern for what such a runner prints of a case.
	Outcomes map[string]string

	// These are for a BuildTree too.
	EntryArgs    []string // for every entry, fixtures among them, before Args
	ResourceFile string   // in place of its own; absolute, or relative to the build folder
	GPUs         int      // how many the run has

	// Launcher starts the suite's tests, if they are several processes each. Only a
	// BuildTree need heed it: any other suite is given an Exec that does.
	Launcher ranks.Launcher
	// ExecOn returns an Exec that runs a command on each of a launcher's ranks. If it
	// is nil, the caller can't run ranks, and no case has a launcher in its Needs.
	ExecOn func(ranks.Launcher) Exec

	// NoTarget is set if Paths is the working folder only because the user named
	// nothing, so that a framework which has a default of its own may use that.
	NoTarget bool
	// Narrowed is set if the caller will choose among the listed tests, and Sharded if
	// it will run only one shard of those that it has chosen.
	Narrowed, Sharded bool
	// Repeating is set if tests run many times over, and so should not share a random seed.
	Repeating bool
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
	Warnings   []string // of what will go otherwise than the user has asked
	Notes      []string // for the run's header
	// Unwritten are the reports, as absolute paths, that the user asked the framework
	// for and that no process will write. One from an earlier run must not stay.
	Unwritten []string
	// Files are the programs and libraries that all the cases may use, beside the
	// suite's Paths and the cases' own Files.
	Files []string
	// Args are what a later run must add to the suite's, for a test to go as it
	// does in this one: a random seed, for example.
	Args []string
	// Timeout, unless it is 0, is the suite's own limit for the cases that have none.
	// It gives way to one that the user has asked for.
	Timeout time.Duration
}

// Finisher is an Adapter that has something to add up after the last test.
type Finisher interface {
	Finish(Exec) (Total, error)
}

// Total is what a suite's tests come to together.
type Total struct {
	Report   string   // to show, if any
	Failures []string // a line for each reason why the suite fails as a whole
	// Coverage is set in a shard of a suite that has a limit on it, which is for the merge to apply.
	Coverage *result.CodeCoverage
}
