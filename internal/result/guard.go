package result

import "cmp"

// Guarded says whether the guard checked a test.
type Guarded string

// How a test of a run with the guard can stand.
const (
	GuardOn        Guarded = "guarded"
	GuardOff       Guarded = "off"        // as the config says, or for want of a GPU, or under a tool
	GuardNotLoaded Guarded = "not-loaded" // the library did not get into it
	GuardExcused   Guarded = "excused"    // a bug trips the guard, and a rule or the baseline excuses it
	GuardLeftAlone Guarded = "left-alone" // it passes only without the guard
)

// GuardCoverage says how much of a run the guard checked.
type GuardCoverage struct {
	Tests       map[Guarded]int `json:"tests"` // those that ran
	Allocations int             `json:"allocations"`
	Unguarded   map[string]int  `json:"unguarded,omitempty"` // other allocations of those tests, by reason
	// Pooled counts the tests whose arrays seem to live in one big allocation.
	Pooled       int         `json:"pooled,omitempty"`
	PoolSwitches Set[string] `json:"pool_switches,omitempty"` // that turn such pools off
}

// CoverageOf adds up what the guard checked, or returns nil if it had no part in the run.
func CoverageOf(tests []Result) *GuardCoverage {
	c := &GuardCoverage{Tests: map[Guarded]int{}}
	for _, r := range tests {
		if r.Guard != "" {
			c.Tests[r.Guard]++
		}
		var last *Screening
		for _, a := range r.Attempts {
			if a.Counts() {
				last = cmp.Or(a.Screening, last)
			}
		}
		if last == nil || r.Guard != GuardOn && r.Status.Ran() {
			continue
		}
		if c.Allocations += last.Allocations; len(last.Unguarded) > 0 {
			c.Unguarded = addCounts(c.Unguarded, last.Unguarded)
		}
		if last.Pooled {
			c.Pooled++
		}
		if last.PoolSwitch != "" {
			c.PoolSwitches = c.PoolSwitches.With(last.PoolSwitch)
		}
	}
	if len(c.Tests) == 0 {
		return nil
	}
	return c
}
