package dispatch

import (
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

// Order is something that the dispatcher wants done. Orders are carried out in
// the order given.
type Order interface{ order() }

// Start runs some tests in one process, in a slot that is free.
type Start struct {
	Slot int
	// Tests is all that the process runs, in order.
	Tests []*plan.Test
	// Own is the ids of those that this is an attempt at. The others run only for
	// what they do to these.
	Own []string
	// Fed is set if the process is to ask for more tests than these, with [Wants],
	// until it has run for as long as Enough.
	Fed    bool
	Enough time.Duration
	// MaxFail, unless it is 0, is how many failures the process need go on for.
	MaxFail int
	result.Conditions
	GPUs  []int
	Units [][]int // of other resources, as in [schedule.Grant]
}

// Relist lists an entry again, and is answered by [Relisted].
type Relist struct{ *plan.Relisting }

// Feed answers [Wants].
type Feed struct {
	Slot int
	Test *plan.Test // or nil, if there is no more for that process
}

// Expect tells how many failures there may well be among the tests of some batches, so
// that processes can get ready for their reruns.
type Expect struct {
	Failures          int
	Like              *plan.Test
	result.Conditions // of the batches
	GPUs              []int
}

// Cancel ends the process in a slot.
type Cancel struct {
	Slot int
	Why  error
}

// Record adds an event to the journal. Nothing else reaches the reports.
type Record struct{ journal.Event }

// Notice tells the user something at once.
type Notice struct{ Text string }

// DeleteLog removes a log that no report will mention.
type DeleteLog struct{ Name string }

func (Start) order()     {}
func (Relist) order()    {}
func (Feed) order()      {}
func (Expect) order()    {}
func (Cancel) order()    {}
func (Record) order()    {}
func (Notice) order()    {}
func (DeleteLog) order() {}
