package suites

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"os"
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

func (g *gtest) Judge(l Launch, r Remains) []Outcome {
	records := readGTestRecord(filepath.Join(l.Scratch, gtestRecord), r.Output)
	_, err := os.Stat(filepath.Join(l.Scratch, gtestRunning))
	cutShort := err == nil
	if cutShort {
		records = nil // a forked child may have written them
	}
	outcomes := make([]Outcome, len(l.Cases))
	for i, c := range l.Cases {
		outcomes[i] = reconcile("gtest", records[c.Name], cutShort, r.Exit)
	}
	return outcomes
}

// readGTestRecord returns what gtest's XML says of each test, by name. It is
// empty if the file is missing or cut short.
func readGTestRecord(path, output string) map[string]*Outcome {
	var doc struct {
		Cases []gtestCase `xml:"testsuite>testcase"`
	}
	data, err := os.ReadFile(path)
	if err != nil || xml.Unmarshal(bytes.ToValidUTF8(data, []byte("\uFFFD")), &doc) != nil {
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
	records := map[string]*Outcome{}
	for _, c := range doc.Cases {
		o := c.outcome(output)
		if len(outside) > 0 && !o.Status.Red() {
			o = outcome(result.Failed, "set-up or tear-down failed: %s", gtestFailure(outside))
		}
		o.Duration = result.Seconds(c.Time).Duration()
		records[c.Class+"."+c.Name] = &o
	}
	return records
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
