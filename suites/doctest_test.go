package suites

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestDoctest(t *testing.T) {
	t.Parallel()
	type statuses = map[string]result.Status
	build := cmakeBuild(t, "doctest")
	program := filepath.Join(build, "cases")
	all := listTarget(t, program, Suite{})

	t.Run("a name selects its case and no other", func(t *testing.T) {
		for name, line := range map[string]int{
			"sort": 13, "Sort": 14, "sort, then scan": 15, "sort*": 16, "sor?": 17, "*": 18, "unnamed [cases.cpp]": 19, `bell\x07`: 20,
			"--help": 21, `a\b/c <größe> & "d"`: 22, "typed<int>": 23, "typed<char*>": 23, "twin [cases.cpp]#2": 27,
		} {
			outcomes, output := all.launch(t, nil, name)
			wantEqual(t, name, fmt.Sprint(outcomes[0].Status, " ", output), fmt.Sprintf("passed ran %d\n", line))
		}
	})

	t.Run("each way of ending has its verdict", func(t *testing.T) {
		for name, want := range (statuses{
			"twin [cases.cpp]": result.Skipped, "twin [device]": result.Failed, "skipped": result.Skipped,
			"fails": result.Failed, "throws": result.Failed, "warns": result.Passed, "slow": result.Failed,
			"segfaults": result.Crashed, "exits": result.Error, "aborts at exit": result.Crashed, "its child aborts": result.Passed,
			"should fail": result.XFailed, "should fail but passes": result.Failed, "should fail but crashes": result.Crashed,
			"may fail": result.XFailed, "fails once": result.XFailed, "fails too seldom": result.Failed,
		}) {
			outcomes, _ := all.launch(t, nil, name)
			wantEqual(t, name, outcomes[0].Status, want)
		}
	})

	t.Run("a skip may hold only after the listing", func(t *testing.T) {
		got := listTarget(t, program, Suite{Keyword: "later", Env: []string{"LISTING=1"}})
		wantEqual(t, "settled", got["skipped later"].Settled, nil)
		wantEqual(t, "statuses", got.statuses(t), statuses{"skipped later": result.Skipped})
	})

	t.Run("a failure says where and what", func(t *testing.T) {
		outcomes, _ := all.launch(t, nil, "fails")
		wantEqual(t, "message", outcomes[0].Message, "cases.cpp:41: CHECK(two == 3) with 2 == 3\n  adding up\n  in subcase sums")
	})

	t.Run("a failure is known before the test ends", func(t *testing.T) {
		outcomes, _ := all.launch(t, nil, "never unwinds")
		wantEqual(t, "failing", outcomes[0].Failing, "cases.cpp:71: REQUIRE(false) with false")
		outcomes, _ = all.launch(t, nil, "is stopped")
		wantEqual(t, "a test that was stopped", outcomes[0], Outcome{Status: result.Crashed, Message: "killed by SIGTERM (terminated)"})
	})

	t.Run("a suite is a marker", func(t *testing.T) {
		got := listTarget(t, filepath.Join(build, "cases_shared"), Suite{Marker: "device"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"twin [device]": result.Failed})
	})

	t.Run("the user's filters narrow, and the user's reporter yields", func(t *testing.T) {
		got := listTarget(t, program, Suite{Args: []string{"-r=junit", `-tc=SORT\,*,skipped,throws`, "--test-case-exclude=t*", "--no-skip"}})
		wantEqual(t, "statuses", got.statuses(t), statuses{"sort, then scan": result.Passed, "skipped": result.Failed})
	})

	t.Run("a program keeps its own flags", func(t *testing.T) {
		own := []string{"-o", "file", "-d", "0", "-f"}
		c := listTarget(t, program, Suite{Args: own})["sort"]
		command, err := c.Program.Command(Launch{Cases: []Case{c}})
		wantEqual(t, "error", err, nil)
		wantEqual(t, "arguments", command.Args[1:1+len(own)], own)
	})

	t.Run("a flag that hides failures is refused", func(t *testing.T) {
		if _, err := Open(Suite{Kind: "doctest", Paths: []string{program}, Args: []string{"--no-exitcode"}}); !errors.Is(err, ErrUsage) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("entries agree with ctest", func(t *testing.T) {
		discovered := listTarget(t, build, Suite{})
		wantEqual(t, "discovered", discovered.entryVerdicts(t), ctestVerdicts(t, build))
		tree := writtenTree(t, fmt.Sprintf(`add_test(some %s -ts=host,device)
			add_test(count %[1]s --count)
			add_test(words %[1]s -tc=warns,typed<int>)
			set_tests_properties(words PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU here")`, program))
		wantEqual(t, "split", listTarget(t, tree, Suite{}).statuses(t), statuses{
			"some/twin [cases.cpp]": result.Skipped, "some/twin [cases.cpp]#2": result.Passed, "some/twin [device]": result.Failed,
			"count": result.Passed, "words/warns": result.Skipped, "words/typed<int>": result.Passed,
		})
	})

	t.Run("a main that drops its arguments is an error", func(t *testing.T) {
		script := filepath.Join(t.TempDir(), "deaf")
		if err := os.WriteFile(script, []byte("#!/bin/sh\nexec '"+program+"' -tc=sort\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if c := listTarget(t, script, Suite{Kind: "doctest"})["suite"]; !c.Unlisted() || !strings.Contains(c.Settled.Message, "pass its arguments") {
			t.Errorf("got %+v", c.Settled)
		}
	})
}

func FuzzDoctestRecord(f *testing.F) {
	const passed = `<TestCase name="b"><Message type="WARNING"><Text>text</Text></Message><OverallResultsAsserts test_case_success="true"/>`
	fuzzRecord(f, programOf(f, "doctest"), "b", "doctest.xml", func(text string) string {
		return strings.Replace(passed, "text", text, 1)
	}, passed, `<TestCase name="b"><SubCase/><Exception crash="true">x</Exception></SubCase></SubCase><Expression><Exception/></Expression>`)
}
