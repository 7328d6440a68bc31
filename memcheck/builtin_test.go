package memcheck

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/rules"
)

func loadBuiltin(t *testing.T) *rules.Set {
	t.Helper()
	set, err := loadFile(rules.Builtin)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestEachBuiltinRuleHasACaptureAndALink(t *testing.T) {
	set := loadBuiltin(t)
	for _, complaint := range set.Lint() {
		t.Error(complaint)
	}
	for _, rule := range set.List() {
		findings := read(t, capture(t, rule.ID+".txt")).Findings
		if len(findings) == 0 || rule.Link == "" {
			t.Errorf("%s has %d findings in its capture, and the link %q", rule.ID, len(findings), rule.Link)
		}
	}
}

func TestBuiltinRulesHideOnlyTheirOwnCaptures(t *testing.T) {
	set := loadBuiltin(t)
	for _, path := range logs(t, "*.txt") {
		want, _ := strings.CutSuffix(filepath.Base(path), ".txt")
		if want == "cusolver-initcheck" {
			want = "builtin-cusolver-svd-copy"
		} else if !strings.HasPrefix(want, "builtin-") {
			want = ""
		}
		findings := read(t, readFile(t, path)).Findings
		set.Apply(findings)
		for _, f := range findings {
			if f.SuppressedBy != want {
				t.Errorf("%s: %s is suppressed by %q, want %q", path, f, f.SuppressedBy, want)
			}
		}
	}
}

func TestNoBuiltinRuleHidesAnInvalidAccess(t *testing.T) {
	set := loadBuiltin(t)
	for _, path := range logs(t, "builtin-*.txt") {
		for _, s := range shapes {
			if s.tool != "memcheck" || s.kind == kindAPIError {
				continue
			}
			findings := read(t, readFile(t, path)).Findings[:1]
			findings[0].Kind = s.kind
			if set.Apply(findings); findings[0].SuppressedBy != "" {
				t.Errorf("%s would hide a finding of kind %s", findings[0].SuppressedBy, s.kind)
			}
		}
	}
}
