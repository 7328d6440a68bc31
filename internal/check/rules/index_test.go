package rules

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestAFindingIsTriedOnlyOnRulesThatShareItsRarestWord(t *testing.T) {
	for _, format := range []string{"kernel: lib::k%d", `kernel: "lib::V_*::run", template: [lib::For, demo::k%d]`, `origin: libx.so*, stack: ["...", func=k%d]`} {
		var rules []string
		for i := range 100 {
			rules = append(rules, fmt.Sprintf(format, i))
		}
		f := result.Finding{Kernel: "lib::k7", Origin: "libx.so.1", Host: []result.Frame{{Func: "demo::k7"}}}
		if got := load(t, file(rules...)).index.candidates(&f); !slices.Equal(got, []int{7}) {
			t.Errorf("%s: rules %v are tried", format, got)
		}
	}
}

// FuzzIndex checks that the index offers every rule that matches.
func FuzzIndex(f *testing.F) {
	for _, seed := range [][2]string{
		{"ns::f", "void ns::f<int>"}, {"n?::f*", "ns::fg"}, {"func=f file=a.cu", "ns::f"}, {"func=re:f const", "f"}, {"*.cu", "dir/a.cu"},
		{"ns::lambda::operator()", "ns::{lambda(int)#1}::operator()"}, {"lambda2", "k<{lambda()#2}>"}, {"a::k", "__nv_static_3_x__ZN1a1kEv"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		stack := []result.Frame{{Func: name, File: name, Module: name}}
		found := result.Finding{Kernel: name, File: name, API: name, Origin: name, Device: stack, Host: stack, Race: sequence(stack)}
		for _, key := range []string{"kernel", "template", "file", "api", "origin", "race", "device-stack", "stack", "backtrace"} {
			set, err := tryLoad(t, file(fmt.Sprintf("%s: %q", key, pattern)))
			if err == nil && set.rules[0].matches(&found) && len(set.index.candidates(&found)) == 0 {
				t.Errorf("%s: %q matches %q, but is not tried", key, pattern, name)
			}
		}
	})
}
