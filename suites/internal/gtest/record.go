package gtest

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// The files that gtest keeps in a launch's scratch folder.
const (
	recordFile  = "gtest.xml"
	runningFile = "running" // removed when gtest ends in good order
)

type recordedCase struct {
	Name      string   `xml:"name,attr"`
	Class     string   `xml:"classname,attr"`
	Status    string   `xml:"status,attr"`
	Result    string   `xml:"result,attr"`
	Time      float64  `xml:"time,attr"`
	Timestamp string   `xml:"timestamp,attr"`
	Failures  []string `xml:"failure"`
	Skipped   string   `xml:"skipped"`
}

func (p *program) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	data, err := framework.ReadBounded("gtest's record", filepath.Join(l.Scratch, recordFile), framework.MaxRecord)
	if errors.Is(err, framework.ErrTooLarge) {
		return framework.Unread(l, r.Exit, err)
	}
	var recorded framework.Records
	var endFailure string
	cutShort := framework.IsFile(filepath.Join(l.Scratch, runningFile))
	if !cutShort { // or else a forked child may have written the record
		recorded, endFailure = parseRecord(data, r.Output, l.Shared())
	}
	var failing map[string]string
	if cutShort {
		failing = printedFailures(r.Output, l.Cases[0].Name)
	}
	outcomes := make([]framework.Outcome, len(l.Cases))
	stopped := false
	for i, c := range l.Cases {
		record := recorded[c.Name]
		if stopped && record != nil && record.Status == result.Skipped { // as gtest records the tests that it left
			record = &framework.Outcome{Status: result.NotRun}
		}
		stopped = stopped || failsFast(l) && record != nil && record.Status.Red()
		outcomes[i] = framework.Reconcile("gtest", record, cutShort, r.Exit)
		outcomes[i].Failing, outcomes[i].EndFailure = failing[c.Name], endFailure
	}
	return outcomes
}

type recordedSuite struct {
	Name  string         `xml:"name,attr"`
	Cases []recordedCase `xml:"testcase"`
}

// outside returns the failures in the suite's own set-up or tear-down, which gtest
// records as a nameless case. Those of a global Environment have a suite to themselves.
func (s recordedSuite) outside() (failures []string) {
	for _, c := range s.Cases {
		if c.Name == "" {
			failures = append(failures, c.Failures...)
		}
	}
	return failures
}

// wasSkipped reports whether the suite has tests, and ran none of them.
func (s recordedSuite) wasSkipped() bool {
	return slices.ContainsFunc(s.Cases, func(c recordedCase) bool { return c.Name != "" }) && !s.ranATest()
}

func (s recordedSuite) ranATest() bool {
	return slices.ContainsFunc(s.Cases, func(c recordedCase) bool { return c.Name != "" && c.outcome("").Status != result.Skipped })
}

// parseRecord returns what gtest's XML says of each test, or nothing if it is
// missing or cut short. Shared is whether the process was to run several.
func parseRecord(data []byte, output string, shared bool) (recorded framework.Records, endFailure string) {
	var doc struct {
		Suites []recordedSuite `xml:"testsuite"`
	}
	if framework.DecodeXML(data).Decode(&doc) != nil {
		return nil, ""
	}
	recorded = framework.Records{}
	var outside []string
	printed := printedSuiteFailures(output)
	for i := range doc.Suites {
		suite := &doc.Suites[i]
		if len(suite.outside()) == 0 && printed[suite.Name] != "" {
			suite.Cases = append(suite.Cases, recordedCase{Failures: []string{printed[suite.Name]}})
		}
		if !suite.wasSkipped() {
			outside = append(outside, suite.outside()...)
		}
	}
	if len(outside) > 0 && slices.ContainsFunc(doc.Suites, recordedSuite.ranATest) {
		if endFailure = outsideFailure(outside).Message; shared {
			outside = nil
		}
	}
	for _, suite := range doc.Suites {
		around := outside
		if suite.wasSkipped() { // as it is if its set-up fails
			around = slices.Concat(suite.outside(), outside)
		}
		for _, c := range suite.Cases {
			o := c.outcome(output)
			if len(around) > 0 && !o.Status.Red() {
				o = outsideFailure(around)
			}
			o.Duration = result.Seconds(c.Time).Duration()
			recorded.Add(c.Class+"."+c.Name, o)
		}
	}
	return recorded, endFailure
}

func outsideFailure(failures []string) framework.Outcome {
	return framework.NewOutcome(result.Failed, "set-up or tear-down failed: %s", describeFailures(failures))
}

var (
	skipReason = regexp.MustCompile(`(?m): Skipped\n(.*)`)
	location   = regexp.MustCompile(`^(\S+:\d+|unknown file)(\n|$)`)
)

func (c recordedCase) outcome(output string) framework.Outcome {
	switch {
	case len(c.Failures) > 0:
		return framework.NewOutcome(result.Failed, "%s", describeFailures(c.Failures))
	case c.Status == "notrun":
		return framework.NewOutcome(result.Skipped, "disabled")
	case c.Result == "skipped":
		return framework.NewOutcome(result.Skipped, "%s", location.ReplaceAllString(c.Skipped, ""))
	case c.Timestamp != "" && c.Timestamp < "1971":
		// After GTEST_SKIP in a global Environment the record says passed, but
		// its start time was never set.
		reason := ""
		if m := skipReason.FindStringSubmatch(output); m != nil {
			reason = m[1]
		}
		return framework.NewOutcome(result.Skipped, "%s", cmp.Or(reason, "skipped by a global test environment"))
	}
	return framework.Outcome{Status: result.Passed}
}

// describeFailures joins failures so that the first line says both where and what.
func describeFailures(failures []string) string {
	var lines []string
	for _, f := range failures {
		where, what, _ := strings.Cut(strings.TrimSpace(f), "\n")
		if rest, ok := strings.CutPrefix(what, "Failed\n"); ok {
			what = rest
		}
		lines = append(lines, strings.TrimPrefix(filepath.Base(where)+": ", "unknown file: ")+what)
	}
	return strings.Join(lines, "\n")
}
