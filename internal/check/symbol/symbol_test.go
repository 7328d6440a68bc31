package symbol

import "testing"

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
