package config

import (
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/checkers"
)

// Settings is the value of every flag, wherever it was set.
type Settings struct {
	Filter                  []string
	Keyword, Marker         string
	TestsFrom, ExcludeFrom  []string
	LastFailed, FailedFirst bool
	FailedIn                []string // reports
	Shard                   Shard
	Timings                 string
	MinTests                int
	AllowSkipped            bool

	Jobs, MaxFail, Retries, Repeat int
	ExitFirst, FailFlaky, Strict   bool
	UntilFail, NoXFail             bool
	Timeout, RunTimeout            Duration
	Isolate                        Isolation
	NoBuild                        bool
	FastStart, NoFork              bool
	GPUs                           []string
	RequireGPU                     bool
	Python                         string
	Resume, Slurm, Bisect          bool

	Guard                bool
	Memcheck             bool
	Tools                []string // with memcheck among them if Memcheck is set
	Suppressions         []string
	Sanitizer, Baseline  string
	OnlyNew              bool
	LeakCheck, KeepPools bool
	MaxReports           int
	NoDiagnose           bool

	JUnit, JSON, HTML string
	JUnitStrict       bool
	Verbose           int
	Quiet, ShowOutput bool
	Durations         int
	Color             string
	Out               string
	KeepRuns          int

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
		{Group: Select, Name: "filter", target: &s.Filter, rerun: cleared, Usage: "select a test by name or id, or by a gtest `PATTERN`; repeatable"},
		{Group: Select, Name: "keyword", Aliases: []string{"k"}, target: &s.Keyword, Usage: "select by an `EXPR` over parts of names, as in pytest"},
		{Group: Select, Name: "marker", Aliases: []string{"m"}, target: &s.Marker, Usage: "select by an `EXPR` over markers, labels and tags"},
		{Group: Select, Name: "tests-from", target: &s.TestsFrom, Path: true, rerun: cleared, Usage: "run only the tests in this `FILE`, which has an id, name or glob a line; repeatable"},
		{Group: Select, Name: "exclude-from", target: &s.ExcludeFrom, Path: true, rerun: cleared, Usage: "leave out the tests in this `FILE`; repeatable"},
		{Group: Select, Name: "lf", Aliases: []string{"last-failed"}, target: &s.LastFailed, rerun: cleared, Usage: "run only what failed last time"},
		{Group: Select, Name: "lf-from", target: &s.FailedIn, Path: true, rerun: cleared, Usage: "run only what failed in this `REPORT`: JSON, JUnit or a run's folder; repeatable"},
		{Group: Select, Name: "ff", Aliases: []string{"failed-first"}, target: &s.FailedFirst, rerun: cleared, Usage: "start with what failed last time"},
		{Group: Select, Name: "shard", target: &s.Shard, rerun: cleared, Usage: "run part `I/N` of the selection, from 1; auto reads GitLab's or Slurm's variables"},
		{Group: Select, Name: "timings", target: &s.Timings, Path: true, rerun: noBearing, Usage: "balance shards by the times in this earlier `JSON` report"},
		{Group: Select, Name: "min-tests", target: &s.MinTests, rerun: cleared, Usage: "exit 5 unless `N` tests really ran"},
		{Group: Select, Name: "allow-skipped", target: &s.AllowSkipped, rerun: noBearing, Usage: "exit 0 even if every test was skipped"},

		{Group: Run, Name: "jobs", Aliases: []string{"j"}, target: &s.Jobs, rerun: amongSeveral, Usage: "run `N` tests at a time (default: by cores and GPUs)"},
		{Group: Run, Name: "exitfirst", Aliases: []string{"x"}, target: &s.ExitFirst, rerun: noBearing, Usage: "stop at the first failure"},
		{Group: Run, Name: "maxfail", target: &s.MaxFail, rerun: noBearing, Usage: "stop after `N` failures"},
		{Group: Run, Name: "timeout", target: &s.Timeout, Usage: "end a test after `TIME`; 0 for never (default: 10m)"},
		{Group: Run, Name: "run-timeout", target: &s.RunTimeout, rerun: noBearing, Usage: "end the run, with full reports, within `TIME`"},
		{Group: Run, Name: "retries", target: &s.Retries, Usage: "run a failing test up to `N` more times; if it then passes it is flaky"},
		{Group: Run, Name: "fail-flaky", target: &s.FailFlaky, Usage: "let a flaky test fail the run"},
		{Group: Run, Name: "strict", target: &s.Strict, rerun: cleared, Usage: "let a warning that could hide a failure fail the run"},
		{Group: Run, Name: "overrides", target: &s.OverrideFiles, Path: true, Usage: "add the overrides in this YAML `FILE` to the config's; repeatable"},
		{Group: Run, Name: "no-xfail", target: &s.NoXFail, Usage: "let the tests that an override marks xfail fail like any other"},
		{Group: Run, Name: "repeat", target: &s.Repeat, Usage: "run each test `N` times, and report its failure rate"},
		{Group: Run, Name: "until-fail", target: &s.UntilFail, Usage: "repeat until a test fails, or up to --repeat times"},
		{Group: Run, Name: "isolate", target: &s.Isolate, Choices: Isolations(), rerun: amongSeveral, Usage: "give a process to each `test|file|batch`; a batch is shared until anything goes wrong"},
		{Group: Run, Name: "fast-start", target: &s.FastStart, Usage: "start CUDA faster with one device connection, which serialises streams"},
		{Group: Run, Name: "no-fork", target: &s.NoFork, Usage: "start Python afresh for each test"},
		{Group: Run, Name: "no-build", target: &s.NoBuild, Usage: "do not run the suites' build commands"},
		{Group: Run, Name: "gpus", target: &s.GPUs, Commas: true, Usage: "use this `LIST` of the visible GPUs, by number or UUID, or none"},
		{Group: Run, Name: "require-gpu", target: &s.RequireGPU, Usage: "exit 3 if there is no GPU"},
		{Group: Run, Name: "python", target: &s.Python, Usage: "run pytest with the interpreter at `PATH` (default: the one behind pytest)"},
		{Group: Run, Name: "resume", target: &s.Resume, rerun: cleared, Usage: "finish the interrupted run in --out, or the last one"},
		{Group: Run, Name: "slurm", target: &s.Slurm, rerun: cleared, Usage: "run the shards as a Slurm job array"},
		{Group: Run, Name: "bisect", target: &s.Bisect, rerun: cleared, Usage: "exit as git bisect run expects: 125 if there is no telling"},

		{Group: Check, Name: "guard", target: &s.Guard, Usage: "catch overruns of GPU memory with unmapped pages, at almost no cost in time"},
		{Group: Check, Name: "memcheck", target: &s.Memcheck, rerun: spelledOut, Usage: "run each test under compute-sanitizer's memcheck"},
		{Group: Check, Name: "tool", target: &s.Tools, Commas: true, Choices: tools, rerun: spelledOut, Usage: "run each test under these `TOOLS`: " + strings.Join(tools, ",")},
		{Group: Check, Name: "suppressions", target: &s.Suppressions, Path: true, Usage: "apply the rules in this YAML `FILE`; repeatable"},
		{Group: Check, Name: "sanitizer", target: &s.Sanitizer, Usage: "use the compute-sanitizer at `PATH`"},
		{Group: Check, Name: "baseline", target: &s.Baseline, Path: true, rerun: cleared, Usage: "compare findings and tests with this earlier `JSON` report"},
		{Group: Check, Name: "only-new", target: &s.OnlyNew, rerun: cleared, Usage: "fail only on findings that --baseline does not have"},
		{Group: Check, Name: "leak-check", target: &s.LeakCheck, Usage: "have memcheck report leaked device memory"},
		{Group: Check, Name: "keep-pools", target: &s.KeepPools, Usage: "leave memory pools on under the guard and the sanitizer"},
		{Group: Check, Name: "max-reports", target: &s.MaxReports, Usage: "read up to `N` reports of one test to get past suppressed ones (default: 100000)"},
		{Group: Check, Name: "no-diagnose", target: &s.NoDiagnose, Usage: "do not run faults and crashes again under memcheck"},

		{Group: Report, Name: "junit", Aliases: []string{"junitxml"}, target: &s.JUnit, Path: true, rerun: noBearing, Usage: "write JUnit XML to `FILE`"},
		{Group: Report, Name: "junit-strict", target: &s.JUnitStrict, rerun: noBearing, Usage: "keep to junit-10.xsd, which has no file or line"},
		{Group: Report, Name: "json", target: &s.JSON, Path: true, rerun: noBearing, Usage: "write JSON to `FILE`"},
		{Group: Report, Name: "html", target: &s.HTML, Path: true, rerun: noBearing, Usage: "write a web page to `FILE`"},
		{Group: Report, Name: "verbose", Aliases: []string{"v"}, target: &s.Verbose, Counted: true, rerun: noBearing, Usage: "say more; repeatable"},
		{Group: Report, Name: "quiet", Aliases: []string{"q"}, target: &s.Quiet, rerun: noBearing, Usage: "say less"},
		{Group: Report, Name: "show-output", Aliases: []string{"s"}, target: &s.ShowOutput, rerun: noBearing, Usage: "show tests' output as it comes, one test at a time unless -j is given"},
		{Group: Report, Name: "durations", target: &s.Durations, rerun: noBearing, Usage: "list the `N` slowest tests"},
		{Group: Report, Name: "color", target: &s.Color, Choices: []string{"auto", "always", "never", "yes", "no"}, rerun: noBearing, Usage: "use colour `auto|always|never`"},
		{Group: Run, Name: "out", target: &s.Out, Path: true, rerun: noBearing, Usage: "keep the journal and logs in `DIR` (default: a new folder in .cordon/runs)"},
		{Group: Run, Name: "keep-runs", target: &s.KeepRuns, rerun: noBearing, Usage: "keep the last `N` folders in .cordon/runs (default: 20)"},

		{Group: Config, Name: "config", Aliases: []string{"c"}, target: &s.Config, Usage: "read this `FILE` instead of the nearest cordon.yaml"},
		{Group: Config, Name: "profile", target: &s.Profile, rerun: spelledOut, Usage: "take flags from the profile with this `NAME`"},
	}
}
