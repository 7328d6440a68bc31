package verdict_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// tests returns results with these statuses, and ids from "0" up.
func tests(statuses string) (all []result.Result) {
	for i, s := range strings.Fields(statuses) {
		all = append(all, result.Result{Test: result.Test{ID: strconv.Itoa(i)}, Status: result.Status(s)})
	}
	return all
}

func TestExitCodes(t *testing.T) {
	fault := func(warning bool) []verdict.PossibleIncident {
		return []verdict.PossibleIncident{{Fault: true, Incident: result.Incident{Suspects: []string{"0"}, Warning: warning}}}
	}
	for name, c := range map[string]struct {
		run          result.Run
		gates        verdict.Gates
		possible     []verdict.PossibleIncident
		exit, bisect int
	}{
		"green":             {run: result.Run{Tests: tests("passed flaky xfailed skipped")}},
		"--fail-flaky":      {run: result.Run{Tests: tests("flaky"), Info: result.Info{FlakyFails: true}}, exit: 1, bisect: 1},
		"stopped by -x":     {run: result.Run{Tests: tests("crashed notrun")}, exit: 1, bisect: 1},
		"not judged":        {run: result.Run{Tests: tests("error")}, exit: 1, bisect: 125},
		"unfinished":        {run: result.Run{Tests: tests("passed notrun")}, exit: 2, bisect: 125},
		"a lost GPU":        {run: result.Run{Tests: tests("failed"), Problems: []result.Problem{{Code: 3}}}, exit: 3, bisect: 1},
		"no tests":          {exit: 5, bisect: 125},
		"an empty shard":    {run: result.Run{Info: result.Info{Shard: &result.Shard{}}}, gates: verdict.Gates{MinTests: 9}},
		"all skipped":       {run: result.Run{Tests: tests("skipped")}, exit: 5, bisect: 125},
		"--allow-skipped":   {run: result.Run{Tests: tests("skipped")}, gates: verdict.Gates{AllowSkipped: true}},
		"--min-tests":       {run: result.Run{Tests: tests("passed skipped")}, gates: verdict.Gates{MinTests: 2}, exit: 5, bisect: 125},
		"under a baseline":  {run: result.Run{Tests: tests("passed")}, gates: verdict.Gates{Expected: []string{"0", "1", "2"}}, exit: 5, bisect: 125},
		"an unblamed fault": {run: result.Run{Tests: tests("passed")}, possible: fault(false), exit: 1, bisect: 1},
		"a stranger's Xid":  {run: result.Run{Tests: tests("passed")}, possible: fault(true)},
	} {
		verdict.Conclude(&c.run, c.gates, c.possible)
		if exit, bisect := int(c.run.ExitCode), verdict.ForBisect(&c.run, false); exit != c.exit || bisect != c.bisect {
			t.Errorf("%s: exit %d, for bisect %d; want %d, %d", name, exit, bisect, c.exit, c.bisect)
		}
	}
}

func TestAPossibleIncidentStandsUntilASuspectIsBlamed(t *testing.T) {
	suspects, leak := []string{"0"}, findings["leak"]
	fault := verdict.PossibleIncident{Fault: true, Incident: result.Incident{Suspects: suspects}}
	finding := verdict.PossibleIncident{Incident: result.Incident{Suspects: suspects, Findings: []result.Finding{leak}}}
	cutShort := verdict.PossibleIncident{Incident: result.Incident{Suspects: suspects, Findings: []result.Finding{{Tool: leak.Tool, Kind: leak.Kind, Signature: "cut"}}}}
	for _, c := range []struct {
		possible  verdict.PossibleIncident
		seen      string
		incidents int
	}{
		{fault, "first: failed fault", 0},
		{fault, "batch: failed fault", 1},
		{fault, "first: failed", 1},
		{finding, "first: passed leak", 0},
		{finding, "batch: passed leak", 1},
		{finding, "first: passed overrun", 1},
		{cutShort, "first: passed leak", 0},
		{cutShort, "first: passed overrun", 1},
	} {
		run := result.Run{Tests: tests("failed")}
		setUp, seen, _ := strings.Cut(c.seen, ": ")
		run.Tests[0].Attempts = []result.Attempt{attempt(first(setUp), seen)}
		if verdict.Conclude(&run, verdict.Gates{}, []verdict.PossibleIncident{c.possible, c.possible}); len(run.Incidents) != c.incidents {
			t.Errorf("%+v, then %q: %d incidents, want %d", c.possible, c.seen, len(run.Incidents), c.incidents)
		}
	}
}

func TestAnIncidentHasTheFewestSuspectsThatShowedIt(t *testing.T) {
	failure := func(suspects ...string) verdict.PossibleIncident {
		return verdict.PossibleIncident{Failure: true, Incident: result.Incident{Message: strings.Join(suspects, ""), Suspects: suspects}}
	}
	found := func(in verdict.PossibleIncident, names ...string) verdict.PossibleIncident {
		in.Failure = false
		for _, name := range names {
			in.Findings = append(in.Findings, findings[name])
		}
		return in
	}
	all, left, right := failure("0", "1", "2", "3"), failure("0", "1"), failure("2", "3")
	warning := found(left, "leak")
	warning.Warning = true
	for _, c := range []struct {
		name     string
		possible []verdict.PossibleIncident
		want     string
	}{
		{"a failure", []verdict.PossibleIncident{all, failure("0", "1", "2"), left}, "01"},
		{"one in each half", []verdict.PossibleIncident{all, left, right}, "0123 01 23"},
		{"another batch's", []verdict.PossibleIncident{failure("0", "1", "2"), right}, "012 23"},
		{"a finding", []verdict.PossibleIncident{found(all, "leak"), found(left, "leak")}, "01"},
		{"one of two findings", []verdict.PossibleIncident{found(all, "leak", "overrun"), found(left, "leak")}, "0123 01"},
		{"other trouble", []verdict.PossibleIncident{all, found(left, "leak")}, "0123 01"},
		{"a mere warning", []verdict.PossibleIncident{found(all, "leak"), warning}, "0123 01"},
	} {
		run := result.Run{Tests: tests("passed passed passed passed")}
		verdict.Conclude(&run, verdict.Gates{}, c.possible)
		var got []string
		for _, in := range run.Incidents {
			got = append(got, in.Message)
		}
		if strings.Join(got, " ") != c.want || run.ExitCode != result.ExitFailed {
			t.Errorf("%s: got the incidents %q and exit %d, want %q and 1", c.name, got, run.ExitCode, c.want)
		}
	}
}

func TestASuppressedFaultDoesNotExplainAnXidOfAPlainRun(t *testing.T) {
	for plain, want := range map[string]result.ExitCode{"0": 1, "another test": 0} {
		run := result.Run{Tests: tests("passed")}
		inspection := result.Conditions{Purpose: result.Inspect, Tool: result.Tool{ToolName: "memcheck"}}
		run.Tests[0].Attempts = []result.Attempt{attempt(first("tool"), "failed excused"), attempt(inspection, "failed fault")}
		xid := verdict.PossibleIncident{Fault: true, Plain: []string{plain}, Incident: result.Incident{Suspects: []string{"0"}}}
		if verdict.Conclude(&run, verdict.Gates{}, []verdict.PossibleIncident{xid}); run.ExitCode != want {
			t.Errorf("when %q ran plainly, the exit code is %d, want %d", plain, run.ExitCode, want)
		}
	}
}

func TestAFailureOfASharedProcessIsExcusedByNothing(t *testing.T) {
	for status, want := range map[string]result.ExitCode{"passed": 1, "flaky": 1, "xfailed": 1} {
		run := result.Run{Tests: tests(status)}
		run.Tests[0].XFail = known
		if verdict.Conclude(&run, verdict.Gates{}, []verdict.PossibleIncident{{Failure: true, Incident: result.Incident{Suspects: []string{"0"}}}}); run.ExitCode != want {
			t.Errorf("with a suspect that is %s, the exit code is %d", status, run.ExitCode)
		}
	}
}

func TestAGPUWithEveryFailureAndNoPassIsNamed(t *testing.T) {
	for attempts, named := range map[string]bool{ // for each test, the GPU of each attempt: a capital if it failed
		"B B a": true, "Ba": true, "B a": false, "B B a b": false, "B B A a": false, "B B": false,
	} {
		run := result.Run{Info: result.Info{GPUs: []result.GPU{{UUID: "a"}, {UUID: "b"}}}}
		for _, gpus := range strings.Fields(attempts) {
			r := result.Result{Status: result.Passed}
			for _, gpu := range strings.Split(gpus, "") {
				a := result.Attempt{Status: result.Passed, GPUs: []string{strings.ToLower(gpu)}}
				if gpu != a.GPUs[0] {
					a.Status = result.Timeout
				}
				r.Attempts = append(r.Attempts, a)
			}
			run.Tests = append(run.Tests, r)
		}
		if verdict.Conclude(&run, verdict.Gates{}, nil); strings.Contains(strings.Join(run.Hints, ""), "GPU 1 (b)") != named {
			t.Errorf("%s: the hints are %q", attempts, run.Hints)
		}
	}
}

func TestARuleCountsItsHitsInBatchesToo(t *testing.T) {
	noise := findings["noise"]
	run := result.Run{Tests: tests("passed skipped"), Rules: []result.Rule{{ID: "noise"}}, Unattributed: []result.Finding{noise}}
	run.Tests[0].Findings = []result.Finding{noise}
	verdict.Conclude(&run, verdict.Gates{}, nil)
	if run.Rules[0].Hits != 2*noise.Count {
		t.Errorf("rules: %+v", run.Rules)
	}
}

func TestMatrixHints(t *testing.T) {
	for statuses, want := range map[string][]string{ // for A, B = 00 01 10 11
		"passed passed failed failed": {"the failure follows A=1: s::t"},
		"passed failed passed passed": {"the failure follows A=0 with B=1: s::t"},
		"passed failed failed passed": nil,
		"failed failed failed failed": nil,
	} {
		all := tests(statuses)
		for i := range all {
			all[i].Test = result.Test{Suite: "s", Name: "t", Matrix: map[string]string{"A": strconv.Itoa(i / 2), "B": strconv.Itoa(i % 2)}}
		}
		run := result.Run{Tests: all}
		if verdict.Conclude(&run, verdict.Gates{}, nil); !slices.Equal(run.Hints, want) {
			t.Errorf("%s: got %q, want %q", statuses, run.Hints, want)
		}
	}
}

func TestRepeat(t *testing.T) {
	for _, c := range []struct {
		copies string
		wanted int
		status result.Status
		says   string
	}{
		{"passed passed", 2, result.Passed, ""},
		{"skipped passed", 2, result.Passed, ""},
		{"passed crashed flaky passed", 4, result.Failed, "failed 2 of 4 runs"},
		{"failed notrun", 2, result.Failed, "failed 1 of 1 runs"},
		{"passed notrun", 2, result.NotRun, "after 1 of 2 repeats"},
		{"passed notrun", 0, result.Passed, ""},
		{"", 2, result.NotRun, ""},
	} {
		var sum result.Result
		for _, r := range tests(c.copies) {
			sum = verdict.Repeat(sum, r)
		}
		if sum = verdict.EndRepeats(sum, c.wanted); sum.Status != c.status || !strings.Contains(sum.Message, c.says) {
			t.Errorf("%q of %d: got %s %q, want %s %q", c.copies, c.wanted, sum.Status, sum.Message, c.status, c.says)
		}
	}
}
