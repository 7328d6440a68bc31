package history

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func test(id string, status result.Status, attempts ...result.Attempt) result.Result {
	_, tool, _ := strings.Cut(id, "@")
	return result.Result{Test: result.Test{ID: id, Tool: tool}, Status: status, Attempts: attempts}
}

// after returns the history that these runs leave.
func after(t *testing.T, dir string, runs ...[]result.Result) *History {
	t.Helper()
	for _, run := range runs {
		if err := Update(dir, &result.Run{Tests: run}, "all", nil); err != nil {
			t.Fatal(err)
		}
	}
	h, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestAFailureIsKeptUntilItsTestRunsAgain(t *testing.T) {
	h := after(t, t.TempDir(),
		[]result.Result{test("fixed", result.Failed), test("cut", result.Crashed), test("unselected", result.Error)},
		[]result.Result{test("fixed", result.Passed), test("cut", result.NotRun), test("race@racecheck", result.Failed), test("race@memcheck", result.Passed)},
	)
	if got, want := slices.Sorted(maps.Keys(h.Failed)), []string{"cut", "race", "unselected"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsLearntOfATest(t *testing.T) {
	used := func(bytes int64, c result.Conditions) result.Attempt {
		return result.Attempt{Conditions: c, PeakMemory: bytes, Duration: 2}
	}
	plain, starved := result.Conditions{}, result.Attempt{Complaints: result.SetOf(result.OutOfMemory), Signs: result.SetOf(result.Crowded)}
	for name, c := range map[string]struct {
		attempts []result.Attempt
		want     Test
	}{
		"the latest use":         {[]result.Attempt{used(5, plain)}, Test{Duration: 2, Memory: 5}},
		"not a batch's memory":   {[]result.Attempt{used(99, result.Conditions{Changes: result.SetOf(result.Batch)})}, Test{Duration: 1, Batched: new(result.Seconds(2)), Memory: 10}},
		"nothing of a diagnosis": {[]result.Attempt{used(99, result.Conditions{Purpose: result.Diagnose})}, Test{Duration: 1, Memory: 10}},
		"starved, then measured": {[]result.Attempt{starved, used(50, plain)}, Test{Duration: 2, Memory: 50}},
		"starved unaccountably":  {[]result.Attempt{starved, used(10, plain)}, Test{Duration: 2, Memory: WholeGPU}},
	} {
		h := after(t, t.TempDir(),
			[]result.Result{test("a", result.Passed, result.Attempt{Duration: 1, PeakMemory: 10})},
			[]result.Result{test("a", result.Passed, c.attempts...)})
		if got := h.Tests["a"]; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRunsAtOnceAreAllRemembered(t *testing.T) {
	const runs = 2 * keptRuns
	dir := t.TempDir()
	var wg sync.WaitGroup
	for i := range runs {
		wg.Go(func() {
			if err := Update(dir, &result.Run{Tests: []result.Result{test(strconv.Itoa(i), result.Passed)}}, "all", nil); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if h := after(t, dir); len(h.Tests) != runs || len(h.Runs["all"]) != keptRuns {
		t.Errorf("%d tests and %d sizes, want %d and %d", len(h.Tests), len(h.Runs["all"]), runs, keptRuns)
	}
}

func TestAnUnreadableFileIsNeverOverwritten(t *testing.T) {
	for content, keptAs := range map[string]string{
		`{"version": 1, "tests": {"a"`:  fileName + ".damaged",
		`{"version": 1, "tests": null}`: fileName + ".damaged",
		`{"version": 2}`:                fileName,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, fileName), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if h, err := Load(dir); err == nil || h.Tests == nil {
			t.Errorf("%s: loaded %+v, %v; want an empty history and an error", content, h, err)
		}
		err := Update(dir, &result.Run{Tests: nil}, "", nil)
		if kept, _ := os.ReadFile(filepath.Join(dir, keptAs)); string(kept) != content || (err != nil) != (keptAs == fileName) {
			t.Errorf("%s: %s holds %q; Update: %v", content, keptAs, kept, err)
		}
	}
}

func TestCollapse(t *testing.T) {
	h := History{Runs: map[string][]Size{"all": {{100, 600}, {9000, 9000}, {1, 1}}, "quick": {{100, 5}}}}
	for _, c := range []struct {
		selection string
		now       Size
		want      string
	}{
		{"all", Size{50, 60}, ""},
		{"all", Size{49, 600}, "only 49 tests ran, but this command usually runs 100"},
		{"all", Size{100, 10}, "the tests took 10.0s in all, but usually take 600s: are they still doing their work?"},
		{"quick", Size{100, 0.1}, ""},
		{"new", Size{}, ""},
	} {
		if got := h.Collapse(c.selection, c.now); got != c.want {
			t.Errorf("%s, %+v: got %q, want %q", c.selection, c.now, got, c.want)
		}
	}
}
