package suites

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

func TestBoost(t *testing.T) {
	t.Parallel()
	type statuses = map[string]result.Status
	build := cmakeBuild(t, "boost")
	program := filepath.Join(build, "cases")
	all := listTarget(t, program, Suite{})

	t.Run("each case runs by itself", func(t *testing.T) {
		want := statuses{
			"good/off": result.Skipped, "good/after_off": result.Skipped, "unmet": result.Skipped, "unmet_suite/inside": result.Skipped,
			"sizes/_1": result.Failed, "fails": result.Failed, "throws": result.Failed, "own_arguments": result.Failed,
			"segfaults": result.Crashed, "aborts": result.Crashed, "aborts_at_exit": result.Crashed,
			"expected": result.XFailed, "slow": result.Timeout, "stuck_teardown/inside": result.Error,
			// Boost.Test's report calls most of these passed, and for the first two it exits with 0.
			"leaky/leaks": result.Failed, "bad_setup/inside": result.Failed, "bad_teardown/inside": result.Failed, "after_crash": result.Error, "after_failure": result.Error,
		}
		for _, name := range []string{
			"good/sort", "good/sort_more", "good/after_sort", "good/copy<unsigned int>", "good/copy<std__pair<int_ char_>>", "good/inner/sort", "sizes/_0", "leaky/last",
		} {
			want[name] = result.Passed
		}
		got := all.statuses(t)
		wantEqual(t, "a case that exits is red", got["exits"].Red(), true) // how, depends on the version
		delete(got, "exits")
		wantEqual(t, "statuses", got, want)
	})

	t.Run("a failure says where and what", func(t *testing.T) {
		for name, want := range map[string]string{
			"sizes/_1":         "cases.cpp:36: check size == 0 has failed [1 != 0]\n  size = 1;",
			"bad_setup/inside": "a fixture around it failed\nin bad_setup: std::runtime_error: thrown",
			"unmet":            "precondition failed: no GPU",
		} {
			outcomes, _ := all.launch(t, nil, name)
			wantEqual(t, name, outcomes[0].Message, want)
		}
	})

	t.Run("a failure is known before the report is written", func(t *testing.T) {
		outcomes, _ := all.launch(t, nil, "stuck_teardown/inside")
		wantEqual(t, "failing", outcomes[0].Failing, "cases.cpp:55: critical check false has failed")
	})

	t.Run("labels are markers", func(t *testing.T) {
		got := listTarget(t, filepath.Join(build, "cases_static"), Suite{Marker: "fast and big"})
		wantEqual(t, "statuses", got.statuses(t), statuses{"good/sort_more": result.Passed})
	})

	t.Run("filters select what Boost.Test runs", func(t *testing.T) {
		ran := regexp.MustCompile(`(?m)^ran (.*)`)
		for _, filter := range []string{"good/sort", "good/sort*", "good/*/sort", "good/*sort,off", "@big", "@fast:!good/inner", "good/after_off", "good"} {
			_, output, err := execDirectly(isolate.Command{Args: []string{program, "-t", filter}})
			wantEqual(t, "error", err, nil)
			var want, got []string
			for _, m := range ran.FindAllStringSubmatch(output, -1) {
				want = append(want, m[1])
			}
			for name, c := range listTarget(t, program, Suite{Args: []string{"-t", filter}}) {
				if c.Settled == nil {
					got = append(got, name)
				}
			}
			wantEqual(t, filter, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		}
	})

	t.Run("the user's log yields, and the program keeps its arguments", func(t *testing.T) {
		args := []string{"--log_format=JUNIT", "--report_l=no", "--run_test=own_arguments", "--", "one"}
		wantEqual(t, "statuses", listTarget(t, program, Suite{Args: args}).statuses(t), statuses{"own_arguments": result.Passed})
	})

	t.Run("a shared process tells of its progress", func(t *testing.T) {
		outcomes, output := all.launch(t, nil, "good/sort", "good/inner/sort", "expected", "segfaults", "own_arguments")
		var news []string
		for line := range strings.SplitSeq(output, "\n") {
			if name, failed, ok := all["good/sort"].Program.(Batcher).Progress(line); ok {
				news = append(news, fmt.Sprint(name, " ", failed))
			}
		}
		wantEqual(t, "news", news, []string{"good/sort false", "good/inner/sort false", "expected false", "segfaults false", "segfaults true"})
		wantEqual(t, "the case after the crash", outcomes[4].Status, result.Error)
	})

	t.Run("a tear-down that fails belongs to a shared process", func(t *testing.T) {
		for _, want := range []sharing{
			{[]string{"leaky/leaks", "leaky/last"}, []result.Status{passed, passed}, "in leaky: cases.cpp"},
			{[]string{"leaky/leaks"}, []result.Status{failed}, "in leaky"},
			{[]string{"bad_setup/inside", "leaky/last"}, []result.Status{failed, passed}, ""},
		} {
			want.check(t, all, "")
		}
	})

	t.Run("an entry is split within its filter", func(t *testing.T) {
		tree := writtenTree(t, fmt.Sprintf(`add_test(flag %s --run_test=sizes)
			add_test(variable %[1]s)
			set_tests_properties(variable PROPERTIES ENVIRONMENT BOOST_TEST_RUN_FILTERS=@big)
			add_test(skips %[1]s -t exits)
			set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
			add_test(lenient %[1]s -t fails --result_code=no)`, program))
		wantEqual(t, "statuses", listTarget(t, tree, Suite{}).statuses(t), statuses{
			"flag/sizes/_0": result.Passed, "flag/sizes/_1": result.Failed, "variable/good/sort_more": result.Passed,
			"skips": result.Skipped, "lenient": result.Passed,
		})
	})
}

func FuzzBoostRecord(f *testing.F) {
	const passed = `<TestResult><TestSuite name="text" result="passed"><TestCase name="b" result="passed"/></TestSuite></TestResult>`
	fuzzRecord(f, programOf(f, "boost"), "b", "boost-report.xml", func(text string) string {
		return strings.Replace(passed, "text", text, 1)
	}, passed)
}
