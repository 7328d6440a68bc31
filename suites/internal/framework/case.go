package framework

import (
	"time"

	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
)

// Case is one test.
type Case struct {
	Name    string // the framework's own
	File    string
	Line    int
	Program Program  // runs it; comparable, and equal for cases that could share a process
	Settled *Outcome // set if there is nothing to run: it is disabled, or failed to be listed
	Needs   *Needs   // nil if it has none
	Markers []string // the words that -m selects it by; cases may share the slice

	// FormerName is what an earlier release called it, if that was not Name.
	// Several cases may share one.
	FormerName string
	// Files are those that decide its result, beside File and the suite's Paths,
	// as far as they are known. Cases may share the slice.
	Files []string
	// LibraryPath is its LD_LIBRARY_PATH, if its build system sets one.
	LibraryPath string
	// Handle is its adapter's own note of how to find it, if Name is not enough.
	Handle any
	// Relist is set if what runs before its entry may change that entry's cases, as a
	// fixture does that fetches their data. It lists them all again.
	Relist func(Exec) ([]Case, error)
}

// Needs is what a test's own build system or markers say of how to schedule it.
type Needs struct {
	Entry      string // the name that other tests know it by, if any; cases split from one entry share it
	Timeout    time.Duration
	Untimed    bool // it is exempt from the limit that its build system sets for the others
	Processors int
	Launcher   ranks.Launcher    // that starts its Program's command on each rank
	OwnRanks   bool              // it came with a launcher, which is still in that command unless it is Launcher
	Serial     bool              // nothing may run beside it
	Locks      []string          // no two holders of one run at once
	GPUs       []float64         // the share that it takes of each GPU that it asks for, up to 1
	GPUsBind   bool              // with fewer GPUs than that it fails, and does not make do
	Demands    []schedule.Demand // of other resources, each of which their stock can meet
	After      []string          // entries that end before it starts, if they are selected
	Requires   []string          // entries that must also have passed; selected along with it
	Cleanup    []string          // entries selected along with it, whose After names it
	SetsUp     bool              // what it leaves running is for the entries that come after it
	Harmless   bool              // it is a set-up that may run in one folder for several runs at once
}

// Unlisted reports whether c stands for tests that could not be listed.
func (c Case) Unlisted() bool {
	return c.Settled != nil && c.Settled.Status == result.Error && c.Needs == nil
}
