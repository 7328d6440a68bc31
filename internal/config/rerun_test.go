package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRerunFlags(t *testing.T) {
	repository(t, `
profiles:
  default: {timeout: 1m, suppressions: known.yaml, junit: r.xml}
  pr: {timeout: 90, min-tests: 500, jobs: 4, memcheck: true}
  bare: {suppressions: []}
`)
	one := Rerun{Filtered: true}
	for _, c := range []struct {
		asked string
		line  Rerun
		want  string
	}{
		{"", one, ""},
		{"--timeout=60 --verbose=2 --shard=1/2 --filter=a --out=x", one, ""},
		{"--timeout=1h --suppressions=a --suppressions=b", one, "--timeout 1h --suppressions a --suppressions b"},
		{"--profile=pr", Rerun{Filtered: true, Tools: "memcheck"}, "--memcheck --timeout 1m30s"},
		{"--profile=pr --repeat=2", one, "--jobs 4 --timeout 1m30s --repeat 2"},
		{"--isolate=batch", Rerun{Tools: "racecheck,initcheck", Several: true, OneJob: true}, "--tool racecheck,initcheck --jobs 1 --isolate batch"},
		{"--profile=bare", one, "--suppressions "},
		{"CORDON_NO_FORK=1", one, "--no-fork"},
		{"CORDON_NO_FORK=1 --no-fork=0", one, "--no-fork=false"},
		{"CORDON_FILTER=a CORDON_SHARD=1/2", Rerun{}, "--filter  --shard "},
		{"CORDON_PROFILE=pr --profile=default", one, "--memcheck=false --min-tests 0 --timeout 1m"},
	} {
		r, err := resolve(c.asked)
		if err != nil {
			t.Fatal(err)
		}
		r.NoBuild = true // what the program changes later is not what was asked for
		if got := strings.Join(r.RerunFlags(c.line), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.asked, got, c.want)
		}
	}
}

// TestFlagsAreReadBack makes sure that any option, also a new one, can be put on a line to paste.
func TestFlagsAreReadBack(t *testing.T) {
	for i, option := range Options() {
		valid := 0
		for _, value := range append([]string{"", "1", "0", "0.25", "2h0m5s", "1/2", "auto"}, option.Choices...) {
			var first, second Settings
			if first.options()[i].set([]string{value}) != nil {
				continue
			}
			valid++
			words := first.options()[i].flags()
			_, written, attached := strings.Cut(words[0], "=")
			switch {
			case !attached && option.Switch():
				written = "true"
			case !attached:
				written = words[1]
			}
			if err := second.options()[i].set([]string{written}); err != nil {
				t.Errorf("%q: %v", words, err)
			}
			if diff := cmp.Diff(first, second, cmp.AllowUnexported(Shard{})); diff != "" {
				t.Errorf("%q means something else than %q:\n%s", words, value, diff)
			}
		}
		if valid == 0 {
			t.Errorf("none of this test's values suits --%s", option.Name)
		}
	}
}
