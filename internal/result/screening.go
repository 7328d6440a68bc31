package result

import (
	"cmp"
	"slices"
)

// Screening is what a checker saw that watches every test, as the guard does. Such a
// checker changes the test's memory, so what it sees is no finding until that is ruled out.
type Screening struct {
	// Loaded is unset if its library never got into the test, as into a program
	// that is linked statically or started with an empty environment.
	Loaded bool `json:"loaded"`
	// Synchronised is set if the test used the GPU, and the checker waited for it at
	// the end of each process. Then it saw any fault that was the test's.
	Synchronised bool `json:"synchronised,omitempty"`

	// The counts are those of the whole process. In a batch, the first test has them.
	Allocations int            `json:"allocations,omitempty"` // that were guarded
	Unguarded   map[string]int `json:"unguarded,omitempty"`   // the others, by reason

	Trips          []Trip `json:"trips,omitempty"`
	SeveralStreams bool   `json:"several_streams,omitempty"`
	// Hindered is set if it knows that it kept the test from something: from
	// sharing memory with another process, or from the last of the GPU's.
	Hindered bool `json:"hindered,omitempty"`
	// Unfaithful lists where it could not behave as the driver does.
	Unfaithful Set[string] `json:"unfaithful,omitempty"`
	// Pooled is set if the test's arrays seem to live in one big allocation, inside which
	// it sees no overrun. PoolSwitch is what turns that pool off, if it knows.
	Pooled     bool   `json:"pooled,omitempty"`
	PoolSwitch string `json:"pool_switch,omitempty"`
	// Filled lists the kernels before which it filled shared memory. Their names can be
	// kilobytes long, so they are not stored.
	Filled Set[string] `json:"-"`
}

// Join returns the screening of two processes together. Either may be nil. It
// vouches only for what holds in both.
func (s *Screening) Join(other *Screening) *Screening {
	if s == nil || other == nil {
		return cmp.Or(s, other)
	}
	return &Screening{
		Loaded: s.Loaded && other.Loaded, Synchronised: s.Synchronised && other.Synchronised,
		Allocations: s.Allocations + other.Allocations, Unguarded: addCounts(s.Unguarded, other.Unguarded),
		Trips:          slices.Concat(s.Trips, other.Trips),
		SeveralStreams: s.SeveralStreams || other.SeveralStreams, Hindered: s.Hindered || other.Hindered,
		Unfaithful: s.Unfaithful.With(other.Unfaithful...), Filled: s.Filled.With(other.Filled...),
		Pooled: s.Pooled || other.Pooled, PoolSwitch: cmp.Or(s.PoolSwitch, other.PoolSwitch),
	}
}

func addCounts(all ...map[string]int) map[string]int {
	sum := map[string]int{}
	for _, counts := range all {
		for key, n := range counts {
			sum[key] += n
		}
	}
	return sum
}

// Trip is a sign of a bug in a screening.
type Trip struct {
	Kind TripKind `json:"kind"`
	Text string   `json:"text"` // a phrase, such as "an access to an illegal address"
}

// TripKind is a way in which a test can trip a screening.
type TripKind string

// The kinds of trip.
const (
	TripFault        TripKind = "fault"         // a kernel faulted, other than by an assert
	TripMisaligned   TripKind = "misaligned"    // it did so for an alignment that CUDA promises, and the checker did not keep
	TripDamage       TripKind = "damage"        // memory was written that is not the test's
	TripFailedLaunch TripKind = "failed-launch" // a kernel never ran, which the test may have meant
)

// Trips returns the signs of a bug in the attempt's screening.
func (a Attempt) Trips() []Trip {
	if a.Screening == nil {
		return nil
	}
	return a.Screening.Trips
}

// Tripped reports whether the attempt has a trip of one of the kinds.
func (a Attempt) Tripped(kinds ...TripKind) bool {
	return slices.ContainsFunc(a.Trips(), func(t Trip) bool { return slices.Contains(kinds, t.Kind) })
}
