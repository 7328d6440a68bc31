package gtest

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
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
	cutShort := framework.IsFile(filepath.Join(l.Scratch, runningFile))
	if !cutShort { // or else a forked child may have written the record
		recorded = parseRecord(data, r.Output)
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
		outcomes[i].Failing = failing[c.Name]
	}
	return outcomes
}

// parseRecord returns what gtest's XML says of each test, or nothing if it
// is missing or cut short.
func parseRecord(data []byte, output string) framework.Records {
	var doc struct {
		Cases []recordedCase `xml:"testsuite>testcase"`
	}
	if framework.DecodeXML(data).Decode(&doc) != nil {
		return nil
	}
	// A failure in SetUpTestSuite or a global Environment is a nameless case.
	var outside []string
	for _, c := range doc.Cases {
		if c.Name == "" {
			outside = append(outside, c.Failures...)
		}
	}
	// Some releases tell of it only in their output.
	if len(outside) == 0 && strings.Contains(output, ": SetUpTestSuite or TearDownTestSuite\n") {
		if m := firstFailure.FindStringSubmatch(output); m != nil {
			outside = []string{m[1] + "\n" + m[2]}
		}
	}
	recorded := framework.Records{}
	for _, c := range doc.Cases {
		o := c.outcome(output)
		if len(outside) > 0 && !o.Status.Red() {
			o = framework.NewOutcome(result.Failed, "set-up or tear-down failed: %s", describeFailures(outside))
		}
		o.Duration = result.Seconds(c.Time).Duration()
		recorded.Add(c.Class+"."+c.Name, o)
	}
	return recorded
}

var (
	skipReason   = regexp.MustCompile(`(?m): Skipped\n(.*)`)
	firstFailure = regexp.MustCompile(`(?s)([^\n]+): Failure\n(.*?)\n\[`)
	location     = regexp.MustCompile(`^(\S+:\d+|unknown file)(\n|$)`)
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
