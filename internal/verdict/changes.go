package verdict

import (
	"cmp"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// Change is a row of the table of changes. It says what is particular to one
// [result.Change]. Only Name, With and Warning are required.
type Change struct {
	Name    result.Change
	With    string          // completes "it failed ..."
	Warning string          // for a test that passes, but is proved to fail with the change
	Risk    result.Risk     // set if that warning could hide a failure
	Brings  []result.Change // those that are made only for its sake, and go with it

	// Suspicion says whether it can have caused a failure. If it is nil, that is Possible.
	Suspicion func(failure result.Attempt) Suspicion
	// Measured reports whether a measurement blames it for a failure, given a pass without it.
	// It is asked only if the change is a Likely cause.
	Measured func(failure, pass result.Attempt) bool
	// MorePasses is how many more times the test must then pass without the change, if the
	// measurement shows only that the change could have been the cause.
	MorePasses int
	// Doubt says why it may have caused a pass or a skip, or "".
	Doubt func(result.Attempt) string
	// SkipClears is set if it takes away what the user asked the test to have. A skip
	// without the change is then the test's true result, and as good as a pass.
	SkipClears bool

	// Reveals is set if a failure that it causes may be a bug, which the tools then look for.
	Reveals bool
	// Parts returns what it consists of in an attempt, if probes can narrow that down.
	Parts func(result.Attempt) []string
	// Bug is set if only a test with a bug can fail for it. It describes that bug, given
	// the failure with the fewest parts.
	Bug func(narrowest result.Attempt) result.Finding
	// Depth is set for changes that may all lead to one bug. Of those that make a test fail,
	// only the one that got deepest describes it.
	Depth func(narrowest result.Attempt) int
	// Provokes is set if it is made only for a test that has passed without it, in the hope of
	// a failure. It reports whether that is worth an attempt.
	Provokes func(pass result.Attempt) bool
	// Screen is the name of the checker, if the change is a screen.
	Screen string
	// Mark adds to a result what its attempts say of the change.
	Mark func(*result.Result)
}

// Suspicion is how well a change would explain a failure.
type Suspicion int

// The degrees of suspicion.
const (
	RuledOut Suspicion = iota
	Possible
	Likely // something in the attempt points to it, be it only what the test printed
)

func (c Change) suspicion(failure result.Attempt) Suspicion {
	switch {
	case !failure.Changes.Has(c.Name):
		return RuledOut
	case c.Suspicion == nil:
		return Possible
	}
	return c.Suspicion(failure)
}

// clearedBy reports whether an attempt without the change ended well enough to blame it.
func (c Change) clearedBy(without result.Attempt) bool {
	return passes(without) || c.SkipClears && without.Status == result.Skipped
}

// LikelyIf is the suspicion of a change that causes no failure without leaving a sign.
func LikelyIf(sign func(result.Attempt) bool) func(result.Attempt) Suspicion {
	return func(a result.Attempt) Suspicion {
		if sign(a) {
			return Likely
		}
		return RuledOut
	}
}

// table returns the rows in the order in which changes are taken away. The screen is last,
// so that a test keeps it if it can. A stored attempt may have a change whose checker is not
// at hand, and that gets a plain row.
func (p Policy) table(attempts []result.Attempt) []Change {
	rows := slices.Concat([]Change{gpusByUUID, sharedGPU, sharedFolder, apart, batch, oneStream, fastStart, recorded}, p.Changes, []Change{poolsOff})
	for _, a := range attempts {
		for _, name := range a.Changes {
			if !slices.ContainsFunc(rows, func(c Change) bool { return c.Name == name }) {
				rows = append(rows, Change{Name: name, With: "with " + string(name)})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b Change) int { return cmp.Compare(a.Screen, b.Screen) })
	return rows
}

// Screens reports whether an attempt under these conditions is screened.
func (p Policy) Screens(c result.Conditions) bool {
	return slices.ContainsFunc(p.Changes, func(row Change) bool { return row.Screen != "" && c.Changes.Has(row.Name) })
}

var gpusByUUID = Change{
	Name: result.GPUsByUUID, With: "with UUIDs in CUDA_VISIBLE_DEVICES",
	Warning:   "it reads CUDA_VISIBLE_DEVICES as numbers, and passed when given those in place of UUIDs",
	Suspicion: LikelyIf(func(a result.Attempt) bool { return a.Complaints.Has(result.WantsGPUNumber) }),
}

var apart = Change{
	Name: result.Apart, With: "without earlier tests of its file", SkipClears: true,
	Warning:   "it needs the other tests of its file, and does not fail among them",
	Suspicion: func(result.Attempt) Suspicion { return Likely },
	Doubt:     func(result.Attempt) string { return "it ran without earlier tests of its file" },
}

var batch = Change{
	Name: result.Batch, With: "in a batch",
	Warning: "it passes alone, but fails in a batch", Risk: result.Polluter,
	Parts: func(a result.Attempt) []string { return a.Only },
}

var fastStart = Change{
	Name: result.FastStart, With: "under --fast-start",
	Warning: "it fails under --fast-start, which makes streams wait for each other, and passes without",
}

var oneStream = Change{
	Name: result.GuessedOneStream, With: "with one connection to the GPU",
	Warning:   "it uses several streams, and fails if they have to share one connection to the GPU",
	Suspicion: LikelyIf(MayUseSeveralStreams),
	Doubt: func(a result.Attempt) string {
		return onlyIf(MayUseSeveralStreams(a), "it may use several streams, which one connection to the GPU made wait for each other")
	},
}

// MayUseSeveralStreams reports whether an attempt can't be shown to have used one stream.
func MayUseSeveralStreams(a result.Attempt) bool {
	return a.Screening == nil || !a.Screening.Loaded || a.Screening.SeveralStreams
}

func onlyIf(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

// explain returns the warning for a test that passes, though it fails with a change.
func (q *inquiry) explain(p proof) string {
	excused := q.excusedBugs()
	switch trip, tripped := tripOf(p.with); {
	case p.Name == result.Batch && len(q.culprits(p)) > 0:
		return "it passes alone, but fails in one process after " + someOf(q.culprits(p))
	case p.Reveals && len(excused) > 0:
		return "it fails " + p.With + " because of " + excused[0].String() + ", which is suppressed or known; it passed without"
	case p.Reveals && tripped:
		return q.saw(trip) + ", but no bug was found; " + p.Warning
	}
	return p.Warning
}

// describeFailure says in a phrase how an attempt failed, and with what that may be to blame.
func (q *inquiry) describeFailure(a result.Attempt) string {
	if trip, tripped := tripOf(a); tripped {
		return q.saw(trip)
	}
	if suspects, _ := q.suspects(a); len(suspects) > 0 {
		return "it failed " + suspects[len(suspects)-1].With
	}
	return cmp.Or(q.doubt, "it failed")
}
