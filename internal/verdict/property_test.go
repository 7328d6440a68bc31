package verdict_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

var (
	firstSeed = flag.Uint64("seed", rand.Uint64N(1<<40), "the seed of the first random history")
	seeds     = flag.Uint64("seeds", 10_000, "how many random histories each property must hold for")
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

var (
	randomStatuses = strings.Fields("passed passed passed passed failed failed failed crashed timeout error skipped xfailed notrun")
	randomSigns    = strings.Fields(`xid fault excused assert oom overflow unchecked void overrun leak noise capturing long-copy damage
		failed-launch misaligned hindered unfaithful streams blind mps full large number writes unmet`)
)

// history is a test's attempts, as far as they have come.
type history struct {
	verdict.Policy
	result.Result
	next *result.Conditions
}

// play answers each attempt that Decide asks for at random, and has the history checked
// after each. It fails if the attempts don't end in a verdict.
func play(seed uint64, check func(history) error) error {
	const enough = 100 // several times the longest sensible history
	r := rand.New(rand.NewPCG(seed, 0))
	h := history{Policy: verdict.Policy{
		Changes: checkers.All.Changes(), Retries: pick(r, 0, 0, 1, 3), ExpectFault: r.IntN(10) == 0, Diagnose: r.IntN(2) == 0,
		FaultTool: pick(r, "", "memcheck"), UninitializedTool: pick(r, "", "initcheck"), SkipKernels: pick(r, nil, skipVendor),
		XFail: pick(r, nil, nil, known),
	}}
	h.next = new(first(strings.Join([]string{
		pick(r, "", "gpu"), pick(r, "", "guard", "guard guess", "tool", "pooled"), pick(r, "", "", "batch", "file", "apart"), pick(r, "", "", "fast", "entry"),
	}, " ")))
	behave := randomBehaviour(r, *h.next)
	for h.next != nil {
		if len(h.Attempts) == enough {
			return fmt.Errorf("it still asks for %+v", h.next)
		}
		a := attempt(*h.next, behave(*h.next))
		if a.Shared() {
			a.Findings = nil // no one test owns them
		}
		h.Result, h.next = verdict.Decide(h.Policy, append(h.Attempts, a))
		if err := check(h); err != nil {
			return fmt.Errorf("%w, with the verdict %s on%s", err, h.Status, h)
		}
	}
	if h.Status == result.NotRun {
		return fmt.Errorf("it asks for nothing more, and has no verdict on%s", h)
	}
	return nil
}

// randomBehaviour returns how a test ends. Mostly it has one way with some change and another
// without, since only a habit gets far into an inquiry, or can show a loop.
func randomBehaviour(r *rand.Rand, first result.Conditions) func(result.Conditions) string {
	ending := func() string {
		words := []string{pick(r, randomStatuses...)}
		for range pick(r, 0, 0, 1, 1, 2) {
			words = append(words, pick(r, randomSigns...))
		}
		return strings.Join(words, " ")
	}
	with, without, whims := ending(), pick(r, "passed", ending()), pick(r, 0, 0.1, 1)
	change, work := pick(r, append(first.Changes.With(), "")...), ""
	if !first.Changes.Has("guard") && r.IntN(3) == 0 {
		change, work = pick(r, change, "held_stream_1", "held_stream_2"), " two-streams"
	}
	return func(c result.Conditions) string {
		switch {
		case r.Float64() < whims:
			return ending() + work
		case c.Changes.Has(change) || change == "":
			return with + work
		}
		return without + work
	}
}

func (h history) String() (s string) {
	for _, a := range h.Attempts {
		data, _ := a.MarshalJSON()
		s += "\n" + string(data)
	}
	return s
}

func always(t *testing.T, check func(history) error) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if err := play(seed, check); err != nil {
			t.Fatalf("-seed %d: %v", seed, err)
		}
	}
}

// isEvidence reports whether an attempt shows a bug that nothing can take back.
func (h history) isEvidence(a result.Attempt) bool {
	if a.Void != "" || a.Purpose == result.Diagnose || a.Purpose == result.Probe || a.Shared() || a.Signs.Has(result.SharedFaults) {
		return false
	}
	isBug := func(f result.Finding) bool { return f.Error == "" || a.HasOwnTool() && f.Signature != "capturing" }
	excused := slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal && f.Excused() })
	fault := a.Fault != "" && a.Fault != result.AssertFault || a.AloneOnGPU() && a.FaultXid() != 0
	return slices.ContainsFunc(result.Open(a.Findings), isBug) || fault && !excused && !h.ExpectFault && a.Screening == nil && a.HasOwnTool()
}

func TestEvidenceIsNeverErased(t *testing.T) {
	always(t, func(h history) error {
		if i := slices.IndexFunc(h.Attempts, h.isEvidence); i >= 0 && !h.Status.Red() {
			return fmt.Errorf("attempt %d is evidence", i+1)
		}
		// A write to padding is a bug even if no tool can name it.
		damaged := slices.ContainsFunc(h.Attempts, func(a result.Attempt) bool {
			return a.Tripped(result.TripDamage) && a.Counts() && a.Status != result.NotRun && !a.Shared() && !a.Signs.Has(result.SharedFaults)
		})
		if damaged && h.next == nil && !h.Status.Red() && !slices.ContainsFunc(h.Findings, result.Finding.Excused) {
			return fmt.Errorf("it wrote to padding")
		}
		return nil
	})
}

func TestNoRerunDropsANeed(t *testing.T) {
	always(t, func(h history) error {
		for _, a := range h.Attempts {
			if h.next != nil && len(a.Needs.Without(h.next.Needs...)) > 0 {
				return fmt.Errorf("it asks for %+v", h.next)
			}
		}
		if h.next != nil && h.next.Needs.Has(result.NeedsPools) && h.next.Changes.Has(result.PoolsOff) {
			return fmt.Errorf("it switches pools off in %+v", h.next)
		}
		return nil
	})
}

func TestAFailureStandsUnlessAChangeIsBlamed(t *testing.T) {
	always(t, func(h history) error {
		if h.next != nil || h.Status != result.Passed && h.Status != result.Flaky {
			return nil
		}
		clean := func(a result.Attempt) bool { return a.Status == result.Passed && !a.Red() && a.Unchecked+a.Void == "" }
		failed := slices.ContainsFunc(h.Attempts, func(a result.Attempt) bool {
			return a.Counts() && a.Status.Red() && !slices.ContainsFunc(a.Findings, func(f result.Finding) bool { return f.Fatal })
		})
		switch {
		case h.Status == result.Flaky && h.Retries == 0:
			return fmt.Errorf("nobody asked for retries")
		case h.Status == result.Passed && !slices.ContainsFunc(h.Attempts, clean):
			return fmt.Errorf("no attempt passed")
		case h.Status == result.Passed && failed && len(h.Warnings) == 0:
			return fmt.Errorf("it failed, and nothing says why")
		}
		return nil
	})
}

func TestADiagnosisNeverChangesTheStatus(t *testing.T) {
	always(t, func(h history) error {
		if h.next != nil || h.Attempts[len(h.Attempts)-1].Purpose != result.Diagnose {
			return nil
		}
		tries := slices.DeleteFunc(slices.Clone(h.Attempts), func(a result.Attempt) bool { return a.Purpose == result.Diagnose })
		if without, _ := verdict.Decide(h.Policy, tries); without.Status != h.Status {
			return fmt.Errorf("without a diagnosis it is %s", without.Status)
		}
		return nil
	})
}
