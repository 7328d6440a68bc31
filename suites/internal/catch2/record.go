package catch2

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// recordFile is the XML report in a launch's scratch folder. Catch2's JUnit
// report would misstate results.
const recordFile = "catch2.xml"

// node is a TestCase, or any element inside one.
type node struct {
	XMLName  xml.Name
	Name     string  `xml:"name,attr"`
	Type     string  `xml:"type,attr"`
	File     string  `xml:"filename,attr"`
	Line     int     `xml:"line,attr"`
	Tags     string  `xml:"tags,attr"`
	Success  string  `xml:"success,attr"`
	Seconds  float64 `xml:"durationInSeconds,attr"`
	Text     string  `xml:",chardata"`
	Children []node  `xml:",any"`
}

func readRecord(l framework.Launch) ([]byte, error) {
	return framework.ReadBounded("Catch2's record", filepath.Join(l.Scratch, recordFile), framework.MaxRecord)
}

// parseRecord returns the tests that ended, and the name of the one that
// began and did not, if any. The record is written as the tests go.
func parseRecord(data []byte) (ended []node, unfinished string) {
	for decoder := framework.DecodeXML(data); ; {
		token, err := decoder.Token()
		if err != nil {
			return ended, ""
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "TestCase" {
			var test node
			if decoder.DecodeElement(&test, &start) != nil || test.stopped() {
				return ended, test.Name
			}
			ended = append(ended, test)
		}
	}
}

func (p *program) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	data, err := readRecord(l)
	if errors.Is(err, framework.ErrTooLarge) {
		return framework.Unread(l, r.Exit, err)
	}
	ended, unfinished := parseRecord(data)
	recorded, fatal := framework.Records{}, unfinished
	for _, test := range ended {
		o := test.outcome(p.major)
		if o.Status == result.Crashed {
			fatal = test.Name
		}
		recorded.Add(test.Name, o)
	}
	delete(recorded, unfinished)
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, test := range l.Cases {
		name := addressOf(test).name
		record, exit := recorded[name], r.Exit
		// A spec ignores case, so it may have run a namesake too.
		switch {
		case fatal != "" && fatal != name:
			outcomes[i] = framework.NewOutcome(result.Error, "%q ended the process, and Catch2 can't select this test without it; rename one of them", fatal)
			continue
		case record != nil && record.Status == result.Crashed:
			outcomes[i] = framework.NewOutcome(result.Crashed, "killed by %s\n%s", exit, record.Message)
			continue
		case exit.Signal == 0 && recorded.AnyRed():
			exit = isolate.Exit{} // the record explains it
		}
		outcomes[i] = framework.Reconcile("Catch2", record, name == unfinished, exit)
	}
	return outcomes
}

// Captured returns what the tests wrote to std::cout and std::cerr, which the
// XML reporter takes for itself, and whether any of them failed.
func (p *program) Captured(l framework.Launch) (printed string, failed bool) {
	data, err := readRecord(l)
	if errors.Is(err, framework.ErrTooLarge) {
		return "", true
	}
	ended, _ := parseRecord(data)
	for _, test := range ended {
		printed += test.printed()
		failed = failed || test.outcome(p.major).Status.Red()
	}
	return printed, failed
}

// stopped reports whether the test was asked to end, as a rank is when another has
// failed. Catch2 records that as a crash, but it is not the test's doing.
func (n node) stopped() bool {
	fatal := n.find("FatalErrorCondition")
	return fatal != nil && strings.HasPrefix(strings.TrimSpace(fatal.Text), "SIGTERM")
}

func (n node) printed() (text string) {
	for _, stream := range n.child("OverallResult").Children {
		text += strings.TrimSpace(stream.Text) + "\n"
	}
	return text
}

func (n node) outcome(major int) (o framework.Outcome) {
	verdict, failures := n.child("OverallResult"), strings.Join(n.failures(""), "\n")
	switch skip := n.find("Skip"); {
	case n.find("FatalErrorCondition") != nil:
		o = framework.NewOutcome(result.Crashed, "%s", failures)
	case verdict.Success != "true":
		if failures == "" && strings.Contains(n.Tags, "[!shouldfail]") {
			failures = "it is tagged [!shouldfail], and passed"
		}
		o = framework.NewOutcome(result.Failed, "%s", cmp.Or(failures, "Catch2 recorded a failure"))
	case skip != nil:
		o = framework.NewOutcome(result.Skipped, "%s", skip.Text)
	case failures != "" && (strings.Contains(n.Tags, "[!shouldfail]") || strings.Contains(n.Tags, "[!mayfail]")):
		o = framework.NewOutcome(result.XFailed, "%s", failures)
	default:
		o.Status = result.Passed
	}
	// Version 3 passes captured text on to the console, and so to the log.
	if printed := n.printed(); major == 2 && o.Status.Red() && printed != "" {
		o.Message += "\nit printed:\n" + clip.String(strings.TrimSpace(printed), framework.MaxMessage)
	}
	o.Duration = result.Seconds(verdict.Seconds).Duration()
	return o
}

// failures describes each failure under n, whose sections are named in within,
// so that its first line says both where and what.
func (n node) failures(within string) (failures []string) {
	info := ""
	for _, c := range n.Children {
		what := strings.TrimSpace(c.Text)
		switch c.XMLName.Local {
		case "Section":
			failures = append(failures, c.failures(within+"\n  in section "+c.Name)...)
			continue
		case "Info":
			info += "\n  " + what
			continue
		case "Expression":
			if c.Success == "true" {
				info = ""
				continue
			}
			what = c.expression()
		case "Exception":
			what = "unexpected exception: " + what
		case "Failure", "FatalErrorCondition":
		default:
			continue
		}
		failures = append(failures, fmt.Sprintf("%s:%d: %s%s%s", filepath.Base(c.File), c.Line, what, info, within))
		info = ""
	}
	return failures
}

func (n node) expression() string {
	original, expanded := strings.TrimSpace(n.child("Original").Text), strings.TrimSpace(n.child("Expanded").Text)
	text := fmt.Sprintf("%s(%s)", n.Type, original)
	if thrown := n.find("Exception"); thrown != nil {
		return text + " threw: " + strings.TrimSpace(thrown.Text)
	}
	if expanded != original {
		return text + " with " + expanded
	}
	return text
}

// child returns the first child with this name, or an empty node.
func (n node) child(name string) node {
	if i := slices.IndexFunc(n.Children, func(c node) bool { return c.XMLName.Local == name }); i >= 0 {
		return n.Children[i]
	}
	return node{}
}

// find returns the first descendant with this name, or nil.
func (n node) find(name string) *node {
	for _, c := range n.Children {
		if c.XMLName.Local == name {
			return &c
		}
		if found := c.find(name); found != nil {
			return found
		}
	}
	return nil
}
