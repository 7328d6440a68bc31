package gtest

import (
	"strings"
	"testing"
)

func TestTextListing(t *testing.T) {
	for output, want := range map[string]string{
		"Running main() from gtest_main.cc\nA.\n  x\n  DISABLED_y\nB.\n  z\n":     "A.x A.DISABLED_y B.z",
		"T/0.  # TypeParam = std::pair<int, int>\n  x\n":                          "T/0.x",
		"Sizes/P.\n  x/0  # GetParam() = (1, \"a b\")\n  x/1  # GetParam() = 2\n": "Sizes/P.x/0 Sizes/P.x/1",
		"Starting up.\n  device0\nA.\n  x\nKokkos finalized\n  bye\n":             "A.x",
		"Loading...\n  found 2 devices\nA.\n  x\n":                                "A.x",
		"Starting CUDA... A.\n  x\nB.\n  y\n":                                     "A.x B.y",
		"usage: tool FILE\n  --help\n":                                            "",
		"":                                                                        "",
	} {
		cases, err := parseTextListing(output)
		var names []string
		for _, c := range cases {
			names = append(names, c.Name)
		}
		if got := strings.Join(names, " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", output, got, err, want)
		}
	}
}
