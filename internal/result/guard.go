package result

// GuardRecord is what the guard saw of one attempt.
type GuardRecord struct {
	// Loaded is unset if the guard's library never got into the test, as into a
	// program that is linked statically or started with an empty environment.
	Loaded bool `json:"loaded"`
	// Synchronised is set if the test used the GPU, and the guard waited for it at
	// the end of each process. Then it saw any fault that was the test's.
	Synchronised bool `json:"synchronised,omitempty"`

	// The counts are those of the whole process. In a batch, the first test has them.
	Allocations int            `json:"allocations,omitempty"` // that were guarded
	Unguarded   map[string]int `json:"unguarded,omitempty"`   // the others, by reason

	Trips          []Trip `json:"trips,omitempty"`
	SeveralStreams bool   `json:"several_streams,omitempty"`
	// Hindered is set if the guard knows that it kept the test from something:
	// from sharing memory with another process, or from the last of the GPU's.
	Hindered bool `json:"hindered,omitempty"`
}

// Trip is a sign of a bug that the guard saw. It is no finding until a tool has judged it.
type Trip struct {
	Kind TripKind `json:"kind"`
	Text string   `json:"text"` // a phrase, such as "an access to an illegal address"
}

// TripKind is a way in which a test can trip the guard.
type TripKind string

// The kinds of trip.
const (
	TripFault        TripKind = "fault"         // a kernel faulted, other than by an assert
	TripDamage       TripKind = "damage"        // the padding of an allocation was written to
	TripFailedLaunch TripKind = "failed-launch" // a kernel never ran, which the test may have meant
)

// Guarded says whether the guard checked a test.
type Guarded string

// How a test of a run with --guard can stand.
const (
	GuardOn        Guarded = "guarded"
	GuardOff       Guarded = "off"        // as the config says, or for want of a GPU, or under a tool
	GuardNotLoaded Guarded = "not-loaded" // the library did not get into it
	GuardExcused   Guarded = "excused"    // a bug trips the guard, and a rule or the baseline excuses it
	GuardLeftAlone Guarded = "left-alone" // it passes only without the guard, as this run or an earlier one found
)

// GuardCoverage says how much of a run the guard checked.
type GuardCoverage struct {
	Tests       map[Guarded]int `json:"tests"` // those that ran
	Allocations int             `json:"allocations"`
	Unguarded   map[string]int  `json:"unguarded,omitempty"` // other allocations of those tests, by reason
}

// Trips returns the signs of a bug that the guard saw in the attempt.
func (a Attempt) Trips() []Trip {
	if a.GuardRecord == nil {
		return nil
	}
	return a.GuardRecord.Trips
}

// NeedsMoreConnections reports whether the attempt had one device connection on
// the guess that it would use one stream, and can't be shown to have done so.
func (a Attempt) NeedsMoreConnections() bool {
	return a.OneStream && (a.GuardRecord == nil || !a.GuardRecord.Loaded || a.GuardRecord.SeveralStreams)
}
