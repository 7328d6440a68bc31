package suites

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cordon-ci/cordon/internal/result"
)

// fuzzNames has real programs register a test that passes and one that fails,
// and checks that each is listed, and runs without the other.
func fuzzNames(f *testing.F, check func(t *testing.T, passing, failing string)) {
	f.Add("a-b", "a_b")
	f.Add("a::b", "aéb")
	f.Add(`\u00E9`, "é")
	f.Add("a*", "ab")
	f.Add("*a*", `*a\`)
	f.Add("exclude:a", "exclude:ab")
	f.Add(`~[a],"b"`, "-c # d")
	f.Fuzz(func(t *testing.T, passing, failing string) {
		for _, name := range []string{passing, failing} {
			if name == "" || name != strings.TrimSpace(name) || !utf8.ValidString(name) || !printable(strings.ReplaceAll(name, "é", "")) {
				t.Skip("a listing can't tell this name")
			}
		}
		t.Setenv("PASSING_NAME", passing)
		t.Setenv("FAILING_NAME", failing)
		check(t, passing, failing)
	})
}

func FuzzGTestNames(f *testing.F) {
	program := filepath.Join(cmakeBuild(f, "ctest"), "unit")
	fuzzNames(f, func(t *testing.T, passing, failing string) {
		passing, failing = "Named."+passing, "Named."+failing
		mask := strings.NewReplacer(":", "?", "-", "?", "*", "?").Replace // a filter can't escape these
		if mask(passing) == mask(failing) || strings.Contains(passing+failing, "DISABLED_") {
			t.Skip("no filter can run one without the other")
		}
		got := listTarget(t, program, Suite{Keyword: "Named."})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{passing: result.Passed, failing: result.Failed})
	})
}

func FuzzCatch2V2Names(f *testing.F) { fuzzCatch2Names(f, "2") }
func FuzzCatch2V3Names(f *testing.F) { fuzzCatch2Names(f, "3") }

func fuzzCatch2Names(f *testing.F, major string) {
	program := filepath.Join(cmakeBuild(f, "catch2", "-DCATCH2_MAJOR="+major), "cases")
	others := listTarget(f, program, Suite{}).names()
	fuzzNames(f, func(t *testing.T, passing, failing string) {
		taken := func(name string) bool { return strings.EqualFold(name, passing) || strings.EqualFold(name, failing) }
		if strings.EqualFold(passing, failing) || slices.ContainsFunc(others, taken) || taken("hidden") {
			t.Skip("no spec can tell namesakes apart")
		}
		got := listTarget(t, program, Suite{Marker: "named"})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{passing: result.Passed, failing: result.Failed})
	})
}
