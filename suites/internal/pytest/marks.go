package pytest

import (
	"math"
	"time"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// marks is what the markers of some tests say. See cordon_marks.py.
type marks struct {
	Names   []string
	Groups  []string // of xdist_group
	Timeout *float64 // in seconds, with 0 for no limit
}

// marking is what the cases with the same markers share.
type marking struct {
	markers []string
	needs   *framework.Needs
}

// marking puts the marks in a case's terms. Listing is how long that took.
func (m *marks) marking(listing time.Duration) marking {
	if len(m.Groups) == 0 && m.Timeout == nil {
		return marking{markers: m.Names}
	}
	const longest = 1e9 // seconds that a Duration can surely hold
	needs := &framework.Needs{Locks: m.Groups}
	switch {
	case m.Timeout == nil:
	case *m.Timeout == 0 || *m.Timeout > longest:
		needs.Timeout = math.MaxInt64
	default:
		// The marker is for the test alone, but cordon's clock starts with the
		// process, which may have to import and collect on a busy machine.
		startup := (2*listing + 2*time.Second).Truncate(time.Second)
		needs.Timeout = time.Duration(*m.Timeout*float64(time.Second)) + startup
	}
	return marking{m.Names, needs}
}
