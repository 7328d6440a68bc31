package suites

import "github.com/cordon-ci/cordon/suites/internal/framework"

// The adapters share these types, so they are declared, and described in full,
// in a package that the adapters can import.
type (
	// Suite says where some tests are and how they are run.
	Suite = framework.Suite
	// Traits are the ways in which kinds of suite differ.
	Traits = framework.Traits
	// Adapter lists one suite.
	Adapter = framework.Adapter
	// Finisher is an Adapter that has something to add up after the last test.
	Finisher = framework.Finisher
	// Exec runs a command to its end, for an Adapter.
	Exec = framework.Exec
	// Listing is a suite's tests, in the framework's own order.
	Listing = framework.Listing
	// Case is one test.
	Case = framework.Case
	// Needs is what a test's own build system says of how to schedule it.
	Needs = framework.Needs
	// Program runs cases.
	Program = framework.Program
	// Batcher is a Program that can run many cases in one process.
	Batcher = framework.Batcher
	// Feeder is a Batcher whose process can ask for its cases one by one.
	Feeder = framework.Feeder
	// Grouper is a Batcher whose cases come in groups, such as the tests of one file.
	Grouper = framework.Grouper
	// Forker is a Program whose tests are forked from a parent that has started already.
	Forker = framework.Forker
	// ForkMode is what a Forker's parent does before it forks.
	ForkMode = framework.ForkMode
	// Launch is one process's worth of work.
	Launch = framework.Launch
	// ProcessResult is what a process left when it ended by itself.
	ProcessResult = framework.ProcessResult
	// Outcome is a framework's word on one test.
	Outcome = framework.Outcome
)

// The modes of a parent that does nothing ahead, and of one that does all it can.
const (
	Afresh          = framework.Afresh
	AfterCollecting = framework.AfterCollecting
)

// ErrUsage marks an error that the caller's arguments or paths caused.
var ErrUsage = framework.ErrUsage

// ErrUnrunnable marks an error from a Program's Command that is the cases' own,
// such as a file that they need and lack. Any other error is the machine's.
var ErrUnrunnable = framework.ErrUnrunnable
