package kernel

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

var tools = check.Tools{{Name: "any"}, {Name: "shared", OnlyWith: check.SharedMemory}, {Name: "waits", OnlyWith: check.AsynchronousWork}}

func passed(id string, seconds result.Seconds, uses ...result.Use) result.Result {
	return result.Result{Test: result.Test{ID: id}, Status: result.Passed, Duration: seconds, Launched: &result.Launched{Kernels: uses}}
}

func TestThePlanReachesWhatItCanWithFewTests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var kernels []result.Kernel
		for i := range rapid.IntRange(1, 12).Draw(t, "kernels") {
			kernels = append(kernels, result.Kernel{ID: fmt.Sprint(i), Fingerprint: "f", Own: rapid.Bool().Draw(t, "own"), SharedMemory: rapid.Bool().Draw(t, "shared")})
		}
		var results []result.Result
		due, reachable := map[[2]string]bool{}, map[Run][][2]string{}
		for i := range rapid.IntRange(0, 60).Draw(t, "tests") {
			r := passed(fmt.Sprint("t", i), result.Seconds(rapid.IntRange(0, 9).Draw(t, "seconds")))
			r.Status = rapid.SampledFrom([]result.Status{result.Passed, result.Passed, result.Failed}).Draw(t, "status")
			r.Launched.Asynchronous = rapid.Bool().Draw(t, "asynchronous")
			for _, k := range rapid.SliceOfNDistinct(rapid.SampledFrom(kernels), 0, 3, func(k result.Kernel) string { return k.ID }).Draw(t, "uses") {
				use := result.Use{Kernel: k.ID, Launches: []result.Launch{{Grid: fmt.Sprint(rapid.IntRange(1, 9).Draw(t, "grid"))}}}
				use.Changed = rapid.SampledFrom([]result.Difference{"", result.NewLaunch}).Draw(t, "changed")
				r.Launched.Kernels = append(r.Launched.Kernels, use)
				for tool, applies := range map[string]bool{"any": true, "shared": k.SharedMemory, "waits": r.Launched.Asynchronous} {
					if pair := [2]string{k.ID, tool}; applies && k.Own && use.Changed != "" {
						if due[pair] = true; r.Status == result.Passed {
							reachable[Run{r.ID, tool}] = append(reachable[Run{r.ID, tool}], pair)
						}
					}
				}
			}
			results = append(results, r)
		}

		runs, wanted := Plan(Request{OnlyChanged: true, Tools: tools}, results, kernels)
		reached := map[[2]string]bool{}
		for i, run := range runs {
			if reachable[run] == nil || slices.Contains(runs[:i], run) {
				t.Fatalf("%v is of no use", run)
			}
			for _, pair := range reachable[run] {
				reached[pair] = true
			}
		}
		for run, pairs := range reachable {
			if slices.ContainsFunc(pairs, func(pair [2]string) bool { return !reached[pair] }) {
				t.Fatalf("%v would have reached one more of %v", run, pairs)
			}
		}
		for _, k := range kernels {
			for _, tool := range tools.Names() {
				if wanted[k.ID].Has(tool) != due[[2]string{k.ID, tool}] {
					t.Fatalf("kernel %s is due %v", k.ID, wanted[k.ID])
				}
			}
		}
		if len(runs) > fewTests*len(due)+smallPlan*len(tools) {
			t.Fatalf("%d runs for %d checks", len(runs), len(due))
		}
	})
}

func TestACheapTestComesFirstThenAWideOneThenAnUnevenOne(t *testing.T) {
	use := func(grid string, uneven int) result.Use {
		return result.Use{Kernel: "k", Launches: []result.Launch{{Grid: grid, Block: "256x1x1", Uneven: uneven}}}
	}
	results := []result.Result{
		passed("alike", 1.5, use("1x1x1", 0)), passed("uneven", 9, use("1x1x1", 2)), passed("huge", 8, use("900x1x1", 0)),
		passed("wide", 3, use("2x1x1", 0)), passed("cheap", 1, use("1x1x1", 0)),
	}
	runs, _ := Plan(Request{Tools: tools[:1]}, results, []result.Kernel{{ID: "k", Own: true}})
	if got := fmt.Sprint(runs); got != "[{cheap any} {wide any} {uneven any} {huge any} {alike any}]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatDiffersFromTheBaseline(t *testing.T) {
	launch := func(grid, sizes string) []result.Launch { return []result.Launch{{Grid: grid, Sizes: sizes}} }
	earlier := func(id, grid string) result.EarlierTest {
		return result.EarlierTest{ID: id, Status: result.Passed, Launched: &result.Launched{Kernels: []result.Use{{Kernel: "old id", Launches: launch(grid, "a")}}}}
	}
	buggy := earlier("buggy", "3")
	buggy.Status, buggy.Findings = result.Failed, []result.Finding{{Kind: "race"}}
	b := NewBaseline(&result.Earlier{
		Kernels: []result.Kernel{{ID: "old id", Fingerprint: "f"}, {Fingerprint: "unlaunched"}, {Fingerprint: "unreached", Wanted: result.SetOf("racecheck")}},
		Tests:   []result.EarlierTest{earlier("one", "1"), earlier("two", "2"), buggy},
	})
	for _, c := range []struct {
		test, fingerprint, grid, sizes string
		sharedProcess                  bool
		want                           result.Difference
	}{
		{"one", "f", "1", "a", false, ""},
		{"one", "f", "1", "", false, ""},
		{"one", "f", "2", "a", true, ""},
		{"one", "f", "2", "a", false, result.NewLaunch},
		{"one", "f", "1", "b", true, result.NewLaunch},
		{"three", "f", "1", "a", true, result.NewTest},
		{"buggy", "f", "1", "a", true, result.NotCleared},
		{"one", "f", "3", "a", true, result.NewLaunch},
		{"one", "unreached", "1", "a", false, result.NotCleared},
		{"one", "unlaunched", "1", "a", false, result.NewLaunch},
		{"one", "g", "1", "a", false, result.NewCode},
		{"one", "", "1", "a", false, result.NoFingerprint},
	} {
		if got := b.difference(c.test, c.sharedProcess, &result.Kernel{Fingerprint: c.fingerprint}, launch(c.grid, c.sizes)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
