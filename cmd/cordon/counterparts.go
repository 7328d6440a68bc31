package main

import (
	"slices"
	"strings"
)

// counterparts say what to do in place of other runners' flags.
var counterparts = []struct{ flags, advice string }{
	// pytest and its plugins
	{"-n --numprocesses", "with cordon, use -j"},
	{"--collect-only --co", "with cordon, use `cordon list`"},
	{"--stepwise --sw", "with cordon, use -x, then --lf"},
	{"--dist", "with cordon, use --isolate file, or no flag"},
	{"--forked", "leave it out: each test has its own process"},

	// gtest-parallel
	{"--gtest_filter", "with cordon, use --filter"},

	// ctest
	{"--parallel", "with cordon, use -j"},
	{"--test-dir", "name the build folder as a target: `cordon run build/`"},
	{"-N --show-only", "with cordon, use `cordon list`"},
	{"-L --label-regex", `with cordon, use -m, which takes whole labels: -m "gpu or mpi"`},
	{"-LE --label-exclude", `with cordon, use -m, which takes whole labels: -m "not slow"`},
	{"-I --tests-information", "with cordon, use --shard 1/4 for a part of the tests, or --tests-from for a list of names"},
	{"-U --union", "with cordon, repeat --filter"},
	{"--tests-from-file", "with cordon, use --tests-from"},
	{"--exclude-from-file", "with cordon, use --exclude-from"},
	{"-FA -FS -FC --fixture-exclude-any --fixture-exclude-setup --fixture-exclude-cleanup", "cordon leaves fixtures out only if a --preset does, by filter.exclude.fixtures"},
	{"--rerun-failed", "with cordon, use --lf"},
	{"--stop-on-failure", "with cordon, use -x"},
	{"--repeat-until-fail", "with cordon, use --until-fail --repeat N"},
	{"--stop-time", "with cordon, use --run-timeout, which takes a length of time"},
	{"--test-timeout", "with cordon, use --timeout"},
	{"-F", "with cordon, use --resume"},
	{"--test-load", "cordon does not watch the load; -j limits how many tests run at once"},
	{"-T --test-action", "for -T memcheck, use --memcheck; cordon has no dashboard steps"},
	{"-D -M -S -SP -A --dashboard --test-model --script --script-new-process --add-notes --group", "cordon has no dashboard steps; --junit and --html write reports"},
	{"--build-and-test", "with cordon, give the suite a build command in cordon.yaml"},
	{"-V -VV --extra-verbose", "with cordon, use -s to see the tests' output"},
	{"-Q", "with cordon, use -q"},
	{"--output-junit", "with cordon, use --junit"},
	{"-O --output-log", "cordon always keeps each test's log, in the folder that --out names"},
	{"--output-on-failure", "leave it out: cordon always shows the output of a test that fails"},
	{"--no-tests", "leave it out: cordon always exits with 5 if no test ran"},
	{"--progress", "leave it out: cordon always shows its progress on a terminal"},
	{"--list-presets --print-labels", "cordon has none like it; ask ctest itself"},
	{
		"--schedule-random --schedule-random-seed --force-new-ctest-process --interactive-debug-mode --max-width --no-compress-output " +
			"--no-label-summary --no-subproject-summary --test-output-size-passed --test-output-size-failed --test-output-truncation",
		"leave it out: cordon has none like it",
	},
}

// counterpart returns the advice for a word that is another runner's flag, or "".
func counterpart(word string) string {
	// ctest has short flags of two letters, such as -LE beside -L.
	long, _, _ := strings.Cut(word, "=")
	short, _ := flagName(word)
	for _, name := range []string{long, short} {
		for _, c := range counterparts {
			if slices.Contains(strings.Fields(c.flags), name) {
				return c.advice
			}
		}
	}
	return ""
}
