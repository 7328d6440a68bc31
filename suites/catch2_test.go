package suites

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestCatch2(t *testing.T) {
	for _, major := range []string{"2", "3"} {
		t.Run("v"+major, func(t *testing.T) {
			t.Parallel()
			testCatch2(t, major, filepath.Join(cmakeBuild(t, "catch2", "-DCATCH2_MAJOR="+major), "cases"))
		})
	}
}

func testCatch2(t *testing.T, major, program string) {
	const long = "a name that is long enough for a listing to wrap it at eighty columns, and then goes on for a good while"
	type statuses = map[string]result.Status
	all := listTarget(t, program, Suite{})

	t.Run("each case runs by itself", func(t *testing.T) {
		want := statuses{
			"Twin": result.Failed, "fails": result.Failed, "throws": result.Failed, "should fail but passes": result.Failed,
			"segfaults": result.Crashed, "aborts at exit": result.Crashed, "exits": result.Error,
			"should fail": result.XFailed, "may fail": result.XFailed,
		}
		for _, name := range []string{
			"passes", "passes too", "prints", "twin", "fails harmlessly", long, `a, [b] "c" \d ~e *`, "one, [two]",
			"*", "fail*", "~passes", "-dash", "#hash", "exclude:passes", "größe <T> & co; 'x'", "one blank", "two blanks", "four blanks",
		} {
			want[name] = result.Passed
		}
		if major == "3" {
			want["skips"] = result.Skipped
			want["namesake [host]"], want["namesake [host][wide]"] = result.Passed, result.Failed
			want["namesake [device]"], want["shown"] = result.Passed, result.Passed
		}
		wantEqual(t, "statuses", all.statuses(t), want)
	})

	t.Run("a failure says where and what", func(t *testing.T) {
		outcomes, _ := all.launch(t, nil, "fails")
		_, what, _ := strings.Cut(outcomes[0].Message, ": ")
		wantEqual(t, "message", what, "CHECK(two == 3) with 2 == 3\n  adding up\n  in section sums")
		wantEqual(t, "file", filepath.Base(all["fails"].File), "cases.cpp")
	})

	t.Run("tags are markers", func(t *testing.T) {
		got := listTarget(t, program, Suite{Marker: "small-mem and not fast"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"prints": result.Passed})
		wantEqual(t, "tags of an indented name", all["four blanks"].Markers, []string{"indented"})
		wantEqual(t, "wrapped tags", all[long].Markers,
			[]string{"a tag that is so long that it has to be wrapped as well, somewhere in its middle", "name"})
	})

	t.Run("the user's specs narrow, and the user's reporter yields", func(t *testing.T) {
		got := listTarget(t, program, Suite{Args: []string{"-r", "junit", "-s", "segfaults,[manual]", "--rng-seed", "7", "--order=rand"}})
		wantEqual(t, "statuses", got.statuses(t), statuses{"hidden": result.Passed, "segfaults": result.Crashed})
		wantEqual(t, "cases that match nothing", len(listTarget(t, program, Suite{Args: []string{"[none]"}})), 0)
	})

	t.Run("a banner that leaves its line open is no part of the first name", func(t *testing.T) {
		for spec, first := range map[string]string{"[fast]": "passes", `"#hash"`: "#hash", "a name that*": long} {
			got := listTarget(t, program, Suite{Args: []string{spec}, Env: []string{"BANNER=Starting CUDA... "}})
			wantEqual(t, spec, got.statuses(t)[first], result.Passed)
		}
	})

	t.Run("namesakes are told apart by their tags", func(t *testing.T) {
		if major == "2" {
			t.Skip("version 2 refuses namesakes")
		}
		wantEqual(t, "-m", listTarget(t, program, Suite{Marker: "wide"}).statuses(t), statuses{"namesake [host][wide]": result.Failed})
		wantEqual(t, "former name", all["namesake [device]"].FormerName, "namesake")
		tree := writtenTree(t, fmt.Sprintf("add_test(named %s namesake)\nadd_test(tagged %[1]s [host])", program))
		wantEqual(t, "entries", listTarget(t, tree, Suite{}).statuses(t), statuses{
			"named": result.Failed, "tagged/namesake [host]": result.Passed, "tagged/namesake [host][wide]": result.Failed,
		})
	})

	t.Run("a refused flag is an error", func(t *testing.T) {
		got := listTarget(t, program, Suite{Args: []string{"--no-such-flag"}})
		wantEqual(t, "statuses", got.statuses(t), statuses{"suite": result.Error})
	})

	t.Run("a script is asked its version", func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "launch")
		if err := os.WriteFile(script, []byte("#!/bin/sh\necho '  a banner'\nexec '"+program+"' \"$@\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if kind, err := Detect(script); err == nil {
			t.Errorf("a script was detected as %s", kind)
		}
		got := listTarget(t, script, Suite{Kind: "catch2", Marker: "fast"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"passes": result.Passed, "passes too": result.Passed})
	})
}
