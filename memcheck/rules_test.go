package memcheck

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/result"
)

var today = time.Date(2027, 3, 1, 23, 0, 0, 0, time.UTC)

func loadFile(path string) (*rules.Set, error) {
	return rules.Load(check.Table{Checker()}, []string{path}, today)
}

func tryLoad(t testing.TB, text string) (*rules.Set, error) {
	t.Helper()
	return loadFile(writeFile(t, filepath.Join(t.TempDir(), "s.yaml"), text))
}

func load(t testing.TB, text string) *rules.Set {
	t.Helper()
	rules, err := tryLoad(t, text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return rules
}

// file returns a suppressions file of rules given as flow mappings' insides.
func file(rules ...string) string {
	return "suppressions:\n- {reason: why, " + strings.Join(rules, "}\n- {reason: why, ") + "}\n"
}

func draft(t testing.TB, findings []result.Finding) string {
	t.Helper()
	var out strings.Builder
	if err := rules.Draft(check.Table{Checker()}, &out, findings, today); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// left returns how many of a log's findings the rules leave open.
func left(t *testing.T, rules *rules.Set, log string, tests ...[]string) int {
	t.Helper()
	findings := read(t, log).Findings
	if len(findings) == 0 {
		t.Fatal("the log has no findings")
	}
	rules.Apply(findings, tests...)
	return len(result.Open(findings))
}

func TestMatchers(t *testing.T) {
	const svd, long, race = "cusolver-initcheck.txt", "memcheck-read-long.txt", "racecheck-race.txt"
	for _, c := range []struct{ log, hides, spares string }{
		{svd, `kind: uninitialized-copy, origin: libcusolver.so*, stack: ["...", "cusolverDn?gesvd"]`, `stack: ["cusolverDn?gesvd"]`},
		{svd, `stack: [libcusolver.so.12, "...", svd, <module>]`, `stack: ["...", <module>, "...", svd]`},
		{svd, `tool: initcheck, size: [8, 520]`, `tool: initcheck, size: 52`},
		{svd, `api: cudaMemcpy*`, `kernel: "*"`},
		{svd, `kind: "*-copy"`, `kind: "*-copy", action: skip-kernel`},
		{long, `kernel: "re:demo::(read|write)_past_end"`, `kernel: "re:read_past_end"`},
		{long, `kernel: "demo::*", expires: 2027-03-01`, `kernel: "demo::*", expires: 2027-02-28`},
		{long, `file: demo/faults.cu, space: global`, `file: aults.cu`},
		{long, `origin: faults, stack: main`, `origin: libcuda.so*`},
		{long, `stack: func=main module=faults file=*.cu`, `stack: func=main module=other`},
		{long, `device-stack: [demo::fetch, read_past_end]`, `device-stack: read_past_end`},
		{long, `backtrace: [libcuda.so*, "*", cudaLaunchKernel]`, `backtrace: main`},
		{race, `race: [access=write func=race, access=read], level: error`, `race: access=write func=race`},
		{race, `race: [demo::race, "..."]`, `kind: race, level: warning`},
		{"synccheck-sync.txt", `file: sm_30_intrinsics.hpp`, `file: other.hpp`},
		{"memcheck-api.txt", `api: cudaSetDevice, error: cudaErrorInvalid*`, `api: cudaGetLastError`},
	} {
		if left(t, load(t, file(c.hides)), capture(t, c.log)) != 0 {
			t.Errorf("{%s} should hide %s", c.hides, c.log)
		}
		if left(t, load(t, file(c.spares)), capture(t, c.log)) == 0 {
			t.Errorf("{%s} should not hide %s", c.spares, c.log)
		}
	}
	twoFiles := strings.Replace(capture(t, race), "faults.cu", "library.cuh", 1)
	if left(t, load(t, file("file: library.cuh")), twoFiles) == 0 {
		t.Error("a rule for one side's file hid a race with other code")
	}
}

func TestRuleForSomeTests(t *testing.T) {
	rules, log := load(t, file(`api: cudaSetDevice, tests: "Svd.*-Svd.Big"`)), capture(t, "memcheck-api.txt")
	small, big := []string{"Svd.Small", "t::Svd.Small"}, []string{"Svd.Big", "t::Svd.Big"}
	got := []int{left(t, rules, log, small), left(t, rules, log, big), left(t, rules, log, small, big), left(t, rules, log)}
	if want := []int{0, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("left open: %v, want %v", got, want)
	}
}

func TestSkipKernelBeatsIgnore(t *testing.T) {
	rules := load(t, file("id: a, kernel: demo::*", "id: b, kernel: demo::write*, action: skip-kernel"))
	findings := read(t, capture(t, "memcheck-two-keep-going.txt")).Findings
	rules.Apply(findings)
	if got := rules.SkipKernels(findings); !slices.Equal(got, []string{"demo::write_past_end"}) || findings[1].SuppressedBy != "a" {
		t.Errorf("skips %v; findings %+v", got, findings)
	}
}

func TestCaution(t *testing.T) {
	for log, want := range map[string]bool{"cupy-overrun.txt": true, "memcheck-write.txt": false, "cusolver-initcheck.txt": false} {
		f := read(t, capture(t, log)).Findings[0]
		unsuppressed := rules.Caution(f)
		f.SuppressedBy = "r"
		if got := rules.Caution(f); (got != "") != want || unsuppressed != "" {
			t.Errorf("%s: Caution = %q, and %q unsuppressed", log, got, unsuppressed)
		}
	}
}

func TestRefusedRules(t *testing.T) {
	for text, want := range map[string]string{
		"suppressions:\n- kind: race":            `s.yaml:2: the rule has no "reason"`,
		file("id: a"):                            "s.yaml:2: the rule has no matcher",
		file("kind: invalid-raed"):               `did you mean "invalid-read"?`,
		file("kernal: k"):                        `did you mean "kernel"?`,
		file("kind: race, kernel: []"):           "kernel: a pattern is empty",
		file("kind: race, tests: "):              "tests: a pattern is empty",
		file(`kernel: "re:a)|(b"`):               "kernel: error parsing regexp",
		file(`stack: "..."`):                     "name a frame",
		file("kernel: k, action: skip"):          `did you mean "skip-kernel"?`,
		file("kernel: k, expires: 2027-02-30"):   "not a date",
		file("id: a, api: x", "id: a, api: why"): `s.yaml:3: duplicate id "a"`,
	} {
		if _, err := tryLoad(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestList(t *testing.T) {
	list := load(t, file("api: a, expires: 2027-02-28", "api: b, expires: 2027-03-31", "api: c, expires: 2027-04-01")).List()
	for i, r := range list {
		if r.Expired != (i == 0) || r.Soon != (i == 1) {
			t.Errorf("rule %d: %+v", i, r)
		}
	}
	if alone := load(t, file("api: c")).List()[0]; alone.ID != list[2].ID || alone.ID == list[1].ID {
		t.Errorf("derived id %s does not follow from the matchers alone: %+v", alone.ID, list)
	}
}

func TestLint(t *testing.T) {
	for text, want := range map[string]string{
		file("kind: race, kernel: k"):                     "",
		file("kind: leak, origin: libx.so*"):              "",
		file("api: a, expires: 2020-01-01"):               "expired",
		file("api: a", "api: a"):                          "s.yaml:3: rule",
		file("kind: leak"):                                "too broad",
		file(`kernel: "*", stack: ["...", "re:.+"]`):      "too broad",
		file("origin: libx.so"):                           "too broad",
		file("kind: leak, stack: f, action: skip-kernel"): "can't skip",
		file("kind: assert, kernel: k"):                   "",
		file("kind: invalid-write, kernel: k"):            "kills the context",
		"suppressions: [{reason: TODO later, api: a}]":    "placeholder",
	} {
		got := load(t, text).Lint()
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

func TestDraftHidesItsFindingForGoodAndNoOther(t *testing.T) {
	var all []result.Finding
	for _, path := range logs(t, "*.[tx][xm][tl]") {
		log := readFile(t, path)
		after := read(t, rebuilt.Replace(log)).Findings
		saved, err := json.Marshal(read(t, log).Findings)
		var findings []result.Finding
		if err != nil || json.Unmarshal(saved, &findings) != nil {
			t.Fatal("findings don't survive JSON")
		}
		for i, f := range findings {
			text := draft(t, findings[i:i+1])
			rules := load(t, text)
			rules.Apply(after)
			for j, other := range after {
				if want := i == j && !strings.Contains(text, "# No rule"); other.Excused() != want {
					t.Errorf("%s: hides %s: %t\n%s", path, other, !want, text)
				}
			}
			if lint := rules.Lint(); len(lint) != len(rules.List()) {
				t.Errorf("%s: the draft for %s should lack only a reason: %q", path, f, lint)
			}
		}
		if strings.HasSuffix(path, ".txt") && strings.Contains(path, "captures") {
			all = append(all, findings...)
		}
	}
	golden(t, "draft.golden", draft(t, all))
}
