package memcheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/result"
)

// mixed deals the logs' lines out in turn, each behind its rank's tag.
func mixed(tag func(rank, line int) string, logs ...string) string {
	var out strings.Builder
	for n, more := 0, true; more; n++ {
		more = false
		for rank, log := range logs {
			if lines := slices.Collect(strings.Lines(log)); n < len(lines) {
				out.WriteString(tag(rank, n) + lines[n])
				more = true
			}
		}
	}
	return out.String()
}

func TestTaggedProcessesAreReadApart(t *testing.T) {
	var ranks []string
	var want []result.Finding
	for _, name := range []string{"memcheck-write.txt", "memcheck-api.txt", "racecheck-race.txt", "cupy-overrun.txt"} {
		ranks = append(ranks, capture(t, name))
		want = append(want, read(t, capture(t, name)).Findings...)
	}
	bySignature := func(a, b result.Finding) int { return strings.Compare(a.Signature, b.Signature) }
	slices.SortFunc(want, bySignature)
	for _, format := range []string{"[1,%[1]d]<stdout>:", "[%[1]d] ", "%2[1]d: ", "[rank%[1]d]:", "[default%[1]d]:", "worker-%[1]d  | ",
		"2026-01-02T03:04:%02[2]d.6Z 7: [1,%[1]d]<stderr>:"} {
		r := read(t, mixed(func(rank, line int) string { return fmt.Sprintf(format, rank, line) }, ranks...))
		slices.SortFunc(r.Findings, bySignature)
		if diff := cmp.Diff(want, r.Findings); diff != "" || r.Unchecked() != "" {
			t.Errorf("tag %q: unchecked %q, findings (-apart +mixed):\n%s", format, r.Unchecked(), diff)
		}
	}
}

func TestMixedProcessesAreNeverClearedInDoubt(t *testing.T) {
	api, write := capture(t, "memcheck-api.txt"), capture(t, "memcheck-write.txt")
	if got := read(t, mixed(func(int, int) string { return "" }, api, write)).Unchecked(); !strings.Contains(got, "mixed line by line") {
		t.Errorf("untagged: Unchecked() = %q", got)
	}
	tag := func(rank, _ int) string { return fmt.Sprintf("%d: ", rank) }
	if got := read(t, mixed(tag, api, capture(t, "killed-term.txt"))).Unchecked(); !strings.Contains(got, "cut short") {
		t.Errorf("one rank killed: Unchecked() = %q", got)
	}
	// Whole reports may come in any order.
	const banner = "========= COMPUTE-SANITIZER\n"
	if r := read(t, banner+api+strings.TrimPrefix(write, banner)); r.Unchecked() != "" || len(r.Findings) != 2 {
		t.Errorf("whole reports: %+v", r)
	}
}

func TestAnUnfinishedLineIsNoTag(t *testing.T) {
	log := capture(t, "memcheck-write.txt")
	for _, line := range []string{"========= COMPUTE", "========= Invalid", "=========     by"} {
		if diff := cmp.Diff(read(t, log), read(t, strings.Replace(log, line, "step 3: "+line, 1)), cmp.AllowUnexported(Report{})); diff != "" {
			t.Errorf("before %q:\n%s", line, diff)
		}
	}
}
