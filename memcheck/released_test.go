package memcheck

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/result"
)

// The first release wrote testdata/released from the logs in testdata/shapes, with
// "cordon findings --json" and "cordon suppress draft". It gave the functors of one
// wrapper one signature, and so kept only the first of each. Of the deadlocks it
// was given only the first.

func findingsIn(t *testing.T, change *strings.Replacer, shapes ...string) (all []result.Finding) {
	t.Helper()
	for _, name := range shapes {
		all = append(all, read(t, change.Replace(readFile(t, "testdata/shapes/"+name+".txt"))).Findings...)
	}
	return all
}

func TestAReleasedBaselineKnowsItsOwnFindingsAndNoOthers(t *testing.T) {
	earlier, err := result.ReadJSON("testdata/released/baseline.json")
	if err != nil {
		t.Fatal(err)
	}
	known := baseline.New(baseline.List(earlier))
	for _, change := range []*strings.Replacer{strings.NewReplacer(), rebuilt} {
		findings := findingsIn(t, change, "wrappers", "made-up-names", "deadlocks")
		known.Mark(findings, true)
		open := result.Open(findings)
		want := []string{"demo::PackAll", "(instance 2)", "demo::Gelu", "demo::consume"}
		if !slices.EqualFunc(open, want, func(f result.Finding, name string) bool { return strings.Contains(f.Device[0].Func, name) }) {
			t.Errorf("new are %v, want those of %q", open, want)
		}
		if gone := known.Gone(&result.Run{Unattributed: findings}); gone != nil {
			t.Errorf("gone are %v", gone)
		}
	}
}

func TestReleasedRulesStillMatchAndTheBroadOnesAreNamed(t *testing.T) {
	rules, err := loadFile("testdata/released/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	findings := findingsIn(t, strings.NewReplacer(), "wrappers", "made-up-names")
	if rules.Apply(findings); len(result.Open(findings)) > 0 {
		t.Errorf("open are %v", result.Open(findings))
	}
	want := []string{"cuda_parallel_launch", "unrolled_elementwise", "device_kernel", "static_kernel"}
	if got := rules.Lint(); !slices.EqualFunc(got, want, func(complaint, id string) bool {
		return strings.Contains(complaint, id) && strings.Contains(complaint, "too broad")
	}) {
		t.Errorf("complaints are %q, want one for each of %q", got, want)
	}
}
