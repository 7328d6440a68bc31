package boost

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// The files that Boost.Test keeps in a launch's scratch folder. The report, which
// is written at the end, judges. The log only explains, since a program may change
// its level or send it elsewhere.
const (
	reportFile = "boost-report.xml"
	logFile    = "boost-log.xml"
)

// reported is a suite or a case in the report.
type reported struct {
	Name     string     `xml:"name,attr"`
	Result   string     `xml:"result,attr"`
	Failures int        `xml:"assertions_failed,attr"`
	Suites   []reported `xml:"TestSuite"`
	Cases    []reported `xml:"TestCase"`
}

// failedItself reports whether something failed in a suite but in none of its
// cases, as a fixture may. The report then calls those cases passed, whether or not
// they ran, and another case's expected failure can make the exit code 0.
func (suite reported) failedItself() bool {
	own := suite.Failures
	for _, unit := range slices.Concat(suite.Suites, suite.Cases) {
		own -= unit.Failures
	}
	return own > 0
}

// parseReport returns the report's word on each case and suite, by path. That of
// the master suite is "".
func parseReport(data []byte) map[string]reported {
	var doc struct {
		Master reported `xml:"TestSuite"`
	}
	if framework.DecodeXML(data).Decode(&doc) != nil {
		return nil
	}
	units := map[string]reported{}
	var enter func(path string, suite reported)
	enter = func(path string, suite reported) {
		units[path] = suite
		for _, c := range suite.Cases {
			if earlier, twice := units[join(path, c.Name)]; !twice || earlier.Result == "passed" {
				units[join(path, c.Name)] = c
			}
		}
		for _, inner := range suite.Suites {
			enter(join(path, inner.Name), inner)
		}
	}
	enter("", doc.Master)
	return units
}

func join(suite, name string) string { return strings.TrimPrefix(suite+"/"+name, "/") }

// enclosing returns a case's path, and then those of its suites from the inside out.
func enclosing(path string) []string {
	paths := []string{path}
	for path != "" {
		path = path[:max(strings.LastIndex(path, "/"), 0)]
		paths = append(paths, path)
	}
	return paths
}

func (p *program) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	data, err := framework.ReadBounded("Boost.Test's report", filepath.Join(l.Scratch, reportFile), framework.MaxRecord)
	if errors.Is(err, framework.ErrTooLarge) {
		return framework.Unread(l, r.Exit, err)
	}
	report := parseReport(data)
	log := readLog(filepath.Join(l.Scratch, logFile))
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, c := range l.Cases {
		recorded, started := outcome(c.Name, report, log), log[c.Name].started
		endFailure := ""
		if around := fixtureFailure(c.Name, report, log); around != nil && recorded != nil {
			if started { // so it was a tear-down that failed
				endFailure = around.Message
			}
			isItsOwn := !started || !l.Shared()
			if isItsOwn && recorded.Status.Ran() && !recorded.Status.Red() {
				around.Duration, recorded = recorded.Duration, around
			}
		}
		o := framework.Reconcile("Boost.Test", recorded, started, r.Exit)
		switch {
		case report == nil && r.Exit.Signal == syscall.SIGSEGV && len(log[c.Name].errors) == 0:
			o = explained(o, crashesOnExit)
		case report == nil: // its text, if any, says why there is none
			o = explained(explained(o, log[c.Name].errors...), string(data))
		case o.Status.Red() && (recorded == nil || !recorded.Status.Red()):
			o = explained(o, log.errorsAround(c.Name)...)
		}
		if recorded == nil && !p.mayError[c.Name] {
			o.Failing = printedFailure(r.Output, c.Name)
		}
		o.EndFailure = endFailure
		outcomes[i] = o
	}
	return outcomes
}

// printedFailure returns the first error that Boost.Test printed for a case. It
// writes its files out only after the global fixtures' tear-down, in which a rank
// may wait for the others.
func printedFailure(output, path string) string {
	for _, m := range errorLine.FindAllStringSubmatch(output, -1) {
		if m[3] == path {
			line, _ := strconv.Atoi(m[2])
			return framework.NewOutcome(result.Failed, "%s", entry{File: m[1], Line: line, Text: m[4]}).Message
		}
	}
	return ""
}

// crashesOnExit is for a flaw of Boost.Test: when its report goes to a file, its
// static destructors use each other unless it has got to its end.
const crashesOnExit = "Boost.Test also crashes like this if a test or a fixture calls exit()"

// explained adds lines to an outcome's message.
func explained(o framework.Outcome, lines ...string) framework.Outcome {
	o.Message = framework.NewOutcome(o.Status, "%s\n%s", o.Message, strings.Join(lines, "\n")).Message
	return o
}

// fixtureFailure returns the failure of a fixture of the suites around a case, or nil.
func fixtureFailure(path string, report map[string]reported, log log) *framework.Outcome {
	if !slices.ContainsFunc(enclosing(path)[1:], func(suite string) bool { return report[suite].failedItself() }) {
		return nil
	}
	return new(explained(framework.NewOutcome(result.Failed, "a fixture around it failed"), log.errorsAround(path)...))
}

// outcome returns Boost.Test's word on a case itself, or nil if it has none.
func outcome(path string, report map[string]reported, log log) *framework.Outcome {
	paths := enclosing(path)
	// The report leaves out the cases of a suite that was skipped.
	i := slices.IndexFunc(paths, func(path string) bool { return report[path].Result != "" })
	if i < 0 || i > 0 && report[paths[i]].Result != "skipped" {
		return nil
	}
	unit, logged := report[paths[i]], log[paths[i]]
	failures := strings.Join(logged.errors, "\n")
	var o framework.Outcome
	switch {
	case unit.Result == "skipped" && strings.HasSuffix(logged.skipped, `" has failed`):
		o = framework.NewOutcome(result.Error, "it did not run, because its %s", logged.skipped)
	case unit.Result == "skipped":
		o = framework.NewOutcome(result.Skipped, "%s", logged.skipped)
	case unit.Result == "timed-out":
		o = framework.NewOutcome(result.Timeout, "it took longer than its own timeout in Boost.Test\n%s", failures)
	case logged.crashed:
		o = framework.NewOutcome(result.Crashed, "%s", failures)
	case unit.Result != "passed":
		o = framework.NewOutcome(result.Failed, "%s", cmp.Or(failures, "Boost.Test recorded it as "+unit.Result))
	case !logged.started && report[""].Result != "passed" && fixtureFailure(path, report, log) == nil:
		return nil // after a fatal error, the report calls the cases that are left passed
	case unit.Failures > 0:
		o = framework.NewOutcome(result.XFailed, "%s", failures)
	default:
		o.Status = result.Passed
	}
	o.Duration = logged.duration
	return &o
}
