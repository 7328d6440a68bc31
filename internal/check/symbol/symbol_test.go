package symbol

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for printed, want := range map[string]string{
		"unsigned int *ns::f<int, a<b>>(int (*)(int)) const":   "ns::f",
		"void (anonymous namespace)::k<(1 > 2)>(int)":          "(anonymous namespace)::k",
		"void f<int>::operator ()<long>(T1) const":             "f::operator()",
		"bool ns::operator< <int>(a, b)":                       "ns::operator<",
		"ns::run(int) const::{lambda(int)#1}::operator()(int)": "ns::run::lambda::operator()",
		"name[abi:cxx11](int) [clone .part.4]":                 "name",
		"_ZN4demo4copyEPiPKi":                                  "demo::copy",
		"<module>":                                             "<module>",
	} {
		if got := Bare(WithoutParameters(printed)); got != want {
			t.Errorf("%s: got %q, want %q", printed, got, want)
		}
	}
}

func TestTemplateNames(t *testing.T) {
	for function, want := range map[string]string{
		"ns::k":                              "",
		"void k<unsigned int, (bool)1, 4ul>": "",
		"void k<For<ns::Pack, int>, For<ns::Pack, float>>":       "For ns::Pack",
		"void k<(anonymous namespace)::Pack>":                    "Pack",
		"void k<ns::f(Mesh &)::[lambda(int) (instance 2)]>":      "ns::f lambda2",
		"void k<ns::f(Mesh&)::{lambda(int)#2}>":                  "ns::f lambda2",
		"void k<cub::CUB_200500_900_NS::Hub<int>::Policy900, F>": "cub::CUB_*::Hub F",
		"__nv_static_3_x__Z1kI4PackEvT_":                         "Pack",
	} {
		if got := strings.Join(TemplateNames(function), " "); got != want {
			t.Errorf("%s: got %q, want %q", function, got, want)
		}
	}
}
