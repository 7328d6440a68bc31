package dispatch

import (
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Event is something that has happened outside the dispatcher.
type Event interface{ event() }

// Begin starts the run. It comes once, in the first call of Handle.
type Begin struct{}

// JobEnded says what came of a [Start]. Every job ends with one, even if it
// was cancelled. Any Xid that was raised while it ran must come first.
type JobEnded struct {
	Slot     int
	Attempts []result.Attempt // one for each of its tests; all have the process's findings
	// Of a shared process, as in [verdict.Process]:
	Suspect    int
	Orderly    bool
	EndFailure string

	Strays  []verdict.PossibleIncident // findings that belong to no attempt
	Warning string                     // for the whole run
	Err     error                      // the machine failed, and the run can't go on
}

// Relisted answers a [Relist]. Its tests have their new cases already.
type Relisted struct {
	*plan.Relisting
	Made []*plan.Test // those that the plan lacked
}

// Wants asks for one more test, for a process that is fed.
type Wants struct {
	Slot   int
	Took   time.Duration // by the test that it has just finished, or 0
	Failed int           // how many of its tests have, so far
}

// Xid is the driver's report of a program's fault. It names only the GPU.
type Xid struct{ GPU, Code int }

// HardwareError is an Xid after which the GPU still works, though it may have
// killed a process. A test that then fails there is not to blame.
type HardwareError struct{ GPU, Code int }

// GPULost takes a broken GPU out of the run. Its tests go elsewhere.
type GPULost struct {
	GPU int
	Why string
}

// ForeignMemory says how much of a GPU's memory is not the run's to use.
type ForeignMemory struct {
	GPU   int
	Bytes int64
	// OtherUsers is set if it is certain that other programs are on the GPU.
	OtherUsers bool
}

// Stop ends the run early. Why decides the exit code, as a [result.Problem].
type Stop struct{ Why error }

func (Begin) event()         {}
func (JobEnded) event()      {}
func (Relisted) event()      {}
func (Wants) event()         {}
func (Xid) event()           {}
func (HardwareError) event() {}
func (GPULost) event()       {}
func (ForeignMemory) event() {}
func (Stop) event()          {}
