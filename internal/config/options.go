package config

import (
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/checkers"
)

// Settings is the value of every flag, wherever it was set.
type Settings struct {
	ChosenSuites             []string
	Filter                   []string
	Keyword, Marker          string
	TestsRegex, ExcludeRegex string
	PresetName, BuildConfig  string
	TestsFrom, ExcludeFrom   []string
	LastFailed, FailedFirst  bool
	FailedIn                 []string // reports
	Kernel                   []string // globs
	Shard                    Shard
	Timings                  string
	MinTests                 int
	AllowSkipped             bool

	Jobs, MaxFail, Retries, Repeat int
	ExitFirst, FailFlaky, Strict   bool
	UntilFail, NoXFail             bool
	Timeout, RunTimeout            Duration
	TimeoutGiven                   bool // it is not just the default
	Isolate                        Isolation
	NoBuild                        bool
	FastStart, NoFork              bool
	GPUs                           []string
	RequireGPU                     bool
	ResourceSpecFile               string
	Python                         string
	Resume, Slurm, Bisect          bool

	Guard, NoGuard       bool // with neither, the guard is on wherever it can work
	Memcheck             bool
	Tools                []string // with memcheck among them if Memcheck is set
	Sanitize             Sanitize
	SanitizeTools        []string // what --tool names beside --sanitize, in place of Tools
	SanitizeBudget       Duration
	Suppressions         []string
	Sanitizer, Baseline  string
	OnlyNew              bool
	LeakCheck, KeepPools bool
	MaxReports           int
	NoDiagnose           bool

	JUnit, JSON, HTML string
	JUnitNative       bool
	JUnitStrict       bool
	Verbose           int
	Quiet, ShowOutput bool
	Durations         int
	Color             string
	Out               string
	KeepRuns          int
	KeepTmp           bool
	Mask              []string // globs for more names of secrets

	Config, Profile string
	OverrideFiles   []string
}

func defaults() Settings {
	return Settings{
		Timeout:    Duration{10 * time.Minute},
		Isolate:    PerTest,
		MaxReports: 100_000, // about two minutes of printing
		Color:      "auto",
		KeepRuns:   20,
	}
}

// Option is a flag. A CORDON_* variable or a profile's key of the same name
// sets it too.
type Option struct {
	Name    string
	Aliases []string
	Group   string
	Usage   string // its first `quoted` word names the value
	Choices []string
	Commas  bool // a value may hold several, with commas between
	Path    bool // in a profile, it is relative to the config file
	Counted bool // it takes no value, and may be repeated

	target any
	rerun  rerunRole // what a line to paste does with it
}

// The groups of options.
const (
	Select = "Select"
	Run    = "Run"
	Check  = "Check"
	Report = "Report"
	Config = "Config"
)

// Options lists every option.
func Options() []Option { return new(Settings).options() }

func (s *Settings) options() []Option {
	tools := checkers.All.Choices()
	return []Option{
		{Group: Select, Name: "suites", target: &s.ChosenSuites, Commas: true, rerun: noBearing, Usage: "with no target, run only this `LIST` of the config's suites"},
		{Group: Select, Name: "filter", target: &s.Filter, rerun: cleared, Usage: "run the test with this name or id, or those that match a gtest `PATTERN` such as 'Graph.*'; repeatable"},
		{Group: Select, Name: "keyword", Aliases: []string{"k"}, target: &s.Keyword, Usage: "run the tests whose names match `EXPR`, such as 'sparse and not slow'"},
		{Group: Select, Name: "marker", Aliases: []string{"m"}, target: &s.Marker, Usage: "run the tests whose pytest markers, ctest labels or Catch2 tags match `EXPR`"},
		{Group: Select, Name: "tests-regex", Aliases: []string{"R"}, target: &s.TestsRegex, Usage: "run only the ctest entries, or other tests, whose names match `REGEX`"},
		{Group: Select, Name: "exclude-regex", Aliases: []string{"E"}, target: &s.ExcludeRegex, Usage: "leave out the ctest entries, or other tests, whose names match `REGEX`"},
		{Group: Select, Name: "preset", target: &s.PresetName, Usage: "take the build folder, filter and environment of the CMake test preset with this `NAME`"},
		{Group: Select, Name: "build-config", Aliases: []string{"C"}, target: &s.BuildConfig, Usage: "test the configuration `NAME` of a CMake build folder, such as Release"},
		{Group: Select, Name: "tests-from", target: &s.TestsFrom, Path: true, rerun: cleared, Usage: "run only the tests listed in `FILE`, with one id, name or glob on each line; repeatable"},
		{Group: Select, Name: "exclude-from", target: &s.ExcludeFrom, Path: true, rerun: cleared, Usage: "leave out the tests listed in `FILE`; repeatable"},
		{Group: Select, Name: "kernel", target: &s.Kernel, rerun: cleared, Usage: "run the tests that launched a kernel whose name matches `GLOB`, in --baseline or the last run; repeatable"},
		{Group: Select, Name: "lf", Aliases: []string{"last-failed"}, target: &s.LastFailed, rerun: cleared, Usage: "run only what failed last time"},
		{Group: Select, Name: "lf-from", target: &s.FailedIn, Path: true, rerun: cleared, Usage: "run only what failed in this `REPORT`: JSON, JUnit or a run's folder; repeatable"},
		{Group: Select, Name: "ff", Aliases: []string{"failed-first"}, target: &s.FailedFirst, rerun: cleared, Usage: "start with what failed last time"},
		{Group: Select, Name: "shard", target: &s.Shard, rerun: cleared, Usage: "run only part `I/N` of the tests, such as 1/4; auto takes I and N from GitLab, Buildkite or Slurm"},
		{Group: Select, Name: "timings", target: &s.Timings, Path: true, rerun: noBearing, Usage: "balance shards by the times in this earlier `JSON` report"},
		{Group: Select, Name: "min-tests", target: &s.MinTests, rerun: cleared, Usage: "fail with exit code 5 if fewer than `N` tests ran, not counting skipped ones"},
		{Group: Select, Name: "allow-skipped", target: &s.AllowSkipped, rerun: noBearing, Usage: "exit 0 even if every test was skipped"},

		{Group: Run, Name: "jobs", Aliases: []string{"j"}, target: &s.Jobs, rerun: amongSeveral, Usage: "run `N` tests at a time (default: chosen from the number of cores and GPUs)"},
		{Group: Run, Name: "exitfirst", Aliases: []string{"x"}, target: &s.ExitFirst, rerun: noBearing, Usage: "stop at the first failure"},
		{Group: Run, Name: "maxfail", target: &s.MaxFail, rerun: noBearing, Usage: "stop after `N` failures"},
		{Group: Run, Name: "timeout", target: &s.Timeout, Usage: "kill a test after `TIME`, such as 90s; 0 for never (default: 10m)"},
		{Group: Run, Name: "run-timeout", target: &s.RunTimeout, rerun: noBearing, Usage: "stop the whole run early enough to write its reports within `TIME`"},
		{Group: Run, Name: "retries", target: &s.Retries, Usage: "run a failing test up to `N` more times; if it then passes it is flaky"},
		{Group: Run, Name: "fail-flaky", target: &s.FailFlaky, Usage: "fail the run if a test passes only on a later attempt"},
		{Group: Run, Name: "strict", target: &s.Strict, rerun: cleared, Usage: "fail the run on any warning that could hide a failure"},
		{Group: Run, Name: "overrides", target: &s.OverrideFiles, Path: true, Usage: "read more per-test settings, such as known failures, from this YAML `FILE`; repeatable"},
		{Group: Run, Name: "no-xfail", target: &s.NoXFail, Usage: "let known failures fail the run, as if no override marked them xfail"},
		{Group: Run, Name: "repeat", target: &s.Repeat, Usage: "run each test `N` times, and report its failure rate"},
		{Group: Run, Name: "until-fail", target: &s.UntilFail, Usage: "repeat until a test fails, or up to --repeat times"},
		{Group: Run, Name: "isolate", target: &s.Isolate, Choices: Isolations(), rerun: amongSeveral, Usage: "start a process for each `test|file|batch`; batch is fastest, and reruns failures alone (default: test)"},
		{Group: Run, Name: "fast-start", target: &s.FastStart, Usage: "start CUDA faster, at the price that streams wait for each other"},
		{Group: Run, Name: "no-fork", target: &s.NoFork, Usage: "start a new Python for each test, instead of forking one that has done the imports"},
		{Group: Run, Name: "no-build", target: &s.NoBuild, Usage: "do not run the suites' build commands"},
		{Group: Run, Name: "gpus", target: &s.GPUs, Commas: true, Usage: "use this `LIST` of the visible GPUs, by number or UUID, or none"},
		{Group: Run, Name: "require-gpu", target: &s.RequireGPU, Usage: "exit 3 if there is no GPU"},
		{Group: Run, Name: "resource-spec-file", target: &s.ResourceSpecFile, Path: true, Usage: "give ctest entries the resources that this `FILE` lists, as ctest does"},
		{Group: Run, Name: "python", target: &s.Python, Usage: "run pytest with the interpreter at `PATH` (default: the one that the pytest command uses)"},
		{Group: Run, Name: "resume", target: &s.Resume, rerun: cleared, Usage: "finish an interrupted run: the last one, or the one in --out"},
		{Group: Run, Name: "slurm", target: &s.Slurm, rerun: cleared, Usage: "run the tests on a Slurm cluster, as a job array"},
		{Group: Run, Name: "bisect", target: &s.Bisect, rerun: cleared, Usage: "use the exit codes of git bisect run: 125 if the tests can't be built, found or judged"},

		{Group: Check, Name: "guard", target: &s.Guard, Usage: "insist on the guard: exit 3 where it can't work (default: it is on wherever it can)"},
		{Group: Check, Name: "no-guard", target: &s.NoGuard, Usage: "run without the guard, which catches overruns of GPU memory that would not fault by themselves"},
		{Group: Check, Name: "sanitize", target: &s.Sanitize, Choices: sanitizeChoices, rerun: cleared, Usage: "then check kernels under all the tools, in a few tests each: `changed|each|off`; changed is since --baseline"},
		{Group: Check, Name: "sanitize-budget", target: &s.SanitizeBudget, rerun: noBearing, Usage: "stop --sanitize after `TIME` (default: as long as the tests took, and at least 1m)"},
		{Group: Check, Name: "memcheck", target: &s.Memcheck, rerun: spelledOut, Usage: "run each test under compute-sanitizer's memcheck"},
		{Group: Check, Name: "tool", target: &s.Tools, Commas: true, Choices: tools, rerun: spelledOut, Usage: "run each test, or just those of --sanitize, under these `TOOLS`: " + strings.Join(tools, ",")},
		{Group: Check, Name: "suppressions", target: &s.Suppressions, Path: true, Usage: "ignore the findings that match a rule in this YAML `FILE`, or with \"builtin\" the known noise of NVIDIA's libraries; repeatable"},
		{Group: Check, Name: "sanitizer", target: &s.Sanitizer, Usage: "use the compute-sanitizer at `PATH`"},
		{Group: Check, Name: "baseline", target: &s.Baseline, Path: true, rerun: cleared, Usage: "compare findings and tests with this earlier `JSON` report"},
		{Group: Check, Name: "only-new", target: &s.OnlyNew, rerun: cleared, Usage: "fail only on findings that --baseline does not have"},
		{Group: Check, Name: "leak-check", target: &s.LeakCheck, Usage: "have memcheck report leaked GPU memory"},
		{Group: Check, Name: "keep-pools", target: &s.KeepPools, Usage: "leave memory pools such as PyTorch's on while checking, though they hide overruns"},
		{Group: Check, Name: "max-reports", target: &s.MaxReports, Usage: "read up to `N` sanitizer reports for a test whose first ones are all suppressed (default: 100000)"},
		{Group: Check, Name: "no-diagnose", target: &s.NoDiagnose, Usage: "do not rerun a failed test to find its kernel under memcheck, or a setting that helps"},

		{Group: Report, Name: "junit", Aliases: []string{"junitxml", "junit-xml"}, target: &s.JUnit, Path: true, rerun: noBearing, Usage: "write JUnit XML to `FILE`"},
		{Group: Report, Name: "junit-strict", target: &s.JUnitStrict, rerun: noBearing, Usage: "write JUnit XML that validates against junit-10.xsd, without files and lines"},
		{Group: Report, Name: "junit-native", target: &s.JUnitNative, rerun: noBearing, Usage: "give JUnit's cases the class names and names that their framework's own report has"},
		{Group: Report, Name: "json", target: &s.JSON, Path: true, rerun: noBearing, Usage: "write JSON to `FILE`"},
		{Group: Report, Name: "html", target: &s.HTML, Path: true, rerun: noBearing, Usage: "write a web page that works offline to `FILE`"},
		{Group: Report, Name: "verbose", Aliases: []string{"v"}, target: &s.Verbose, Counted: true, rerun: noBearing, Usage: "list every test, and show more of each failure; -vv shows still more"},
		{Group: Report, Name: "quiet", Aliases: []string{"q"}, target: &s.Quiet, rerun: noBearing, Usage: "show only failures and the summary"},
		{Group: Report, Name: "show-output", Aliases: []string{"s"}, target: &s.ShowOutput, rerun: noBearing, Usage: "show tests' output as it comes, one test at a time unless -j is given"},
		{Group: Report, Name: "durations", target: &s.Durations, rerun: noBearing, Usage: "list the `N` slowest tests"},
		{Group: Report, Name: "color", target: &s.Color, Choices: []string{"auto", "always", "never", "yes", "no"}, rerun: noBearing, Usage: "use colour `auto|always|never`"},
		{Group: Report, Name: "mask", target: &s.Mask, Commas: true, Usage: "also hide the value of each variable or option with this `NAME`, or that matches this glob; repeatable"},
		{Group: Run, Name: "out", target: &s.Out, Path: true, rerun: noBearing, Usage: "keep the run's results and logs in `DIR` (default: a new folder in .cordon/runs)"},
		{Group: Run, Name: "keep-runs", target: &s.KeepRuns, rerun: noBearing, Usage: "keep the last `N` folders in .cordon/runs (default: 20)"},
		{Group: Run, Name: "keep-tmp", target: &s.KeepTmp, rerun: noBearing, Usage: "copy failed tests' temporary files into the folder of --out too, though they may hold secrets"},

		{Group: Config, Name: "config", Aliases: []string{"c"}, target: &s.Config, Usage: "read this `FILE` instead of the nearest cordon.yaml"},
		{Group: Config, Name: "profile", target: &s.Profile, rerun: spelledOut, Usage: "take flags from the profile with this `NAME`"},
	}
}
