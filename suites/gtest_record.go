package suites

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// The files that gtest keeps in a launch's scratch folder.
const (
	gtestRecord  = "gtest.xml"
	gtestRunning = "running" // removed when gtest ends in good order
)

type gtestCase struct {
	Name      string   `xml:"name,attr"`
	Class     string   `xml:"classname,attr"`
	Status    string   `xml:"status,attr"`
	Result    string   `xml:"result,attr"`
	Time      float64  `xml:"time,attr"`
	Timestamp string   `xml:"timestamp,attr"`
	Failures  []string `xml:"failure"`
	Skipped   string   `xml:"skipped"`
}

func (g *gtest) Judge(l Launch, r ProcessResult) []Outcome {
	data, err := readBounded("gtest's record", filepath.Join(l.Scratch, gtestRecord), maxRecord)
	if errors.Is(err, errTooLarge) {
		return unread(l, r.Exit, err)
	}
	var recorded recordSet
	cutShort := isFile(filepath.Join(l.Scratch, gtestRunning))
	if !cutShort { // or else a forked child may have written the record
		recorded = parseGTestRecord(data, r.Output)
	}
	outcomes := make([]Outcome, len(l.Cases))
	for i, c := range l.Cases {
		outcomes[i] = reconcile("gtest", recorded[c.Name], cutShort, r.Exit)
	}
	return outcomes
}

// parseGTestRecord returns what gtest's XML says of each test, or nothing if it
// is missing or cut short.
func parseGTestRecord(data []byte, output string) recordSet {
	var doc struct {
		Cases []gtestCase `xml:"testsuite>testcase"`
	}
	if decodeXML(data).Decode(&doc) != nil {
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
		if m := gtestFirstFailure.FindStringSubmatch(output); m != nil {
			outside = []string{m[1] + "\n" + m[2]}
		}
	}
	recorded := recordSet{}
	for _, c := range doc.Cases {
		o := c.outcome(output)
		if len(outside) > 0 && !o.Status.Red() {
			o = outcome(result.Failed, "set-up or tear-down failed: %s", gtestFailure(outside))
		}
		o.Duration = result.Seconds(c.Time).Duration()
		recorded.add(c.Class+"."+c.Name, o)
	}
	return recorded
}

var (
	gtestSkipReason   = regexp.MustCompile(`(?m): Skipped\n(.*)`)
	gtestFirstFailure = regexp.MustCompile(`(?s)([^\n]+): Failure\n(.*?)\n\[`)
	gtestLocation     = regexp.MustCompile(`^(\S+:\d+|unknown file)(\n|$)`)
)

func (c gtestCase) outcome(output string) Outcome {
	switch {
	case len(c.Failures) > 0:
		return outcome(result.Failed, "%s", gtestFailure(c.Failures))
	case c.Status == "notrun":
		return outcome(result.Skipped, "disabled")
	case c.Result == "skipped":
		return outcome(result.Skipped, "%s", gtestLocation.ReplaceAllString(c.Skipped, ""))
	case c.Timestamp != "" && c.Timestamp < "1971":
		// After GTEST_SKIP in a global Environment the record says passed, but
		// its start time was never set.
		reason := ""
		if m := gtestSkipReason.FindStringSubmatch(output); m != nil {
			reason = m[1]
		}
		return outcome(result.Skipped, "%s", cmp.Or(reason, "skipped by a global test environment"))
	}
	return Outcome{Status: result.Passed}
}

// gtestFailure joins failures so that the first line says both where and what.
func gtestFailure(failures []string) string {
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
