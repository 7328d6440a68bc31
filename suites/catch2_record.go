package suites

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
)

// catch2Record is the XML report in a launch's scratch folder. Catch2's JUnit
// report would misstate results.
const catch2Record = "catch2.xml"

// catch2Node is a TestCase, or any element inside one.
type catch2Node struct {
	XMLName  xml.Name
	Name     string       `xml:"name,attr"`
	Type     string       `xml:"type,attr"`
	File     string       `xml:"filename,attr"`
	Line     int          `xml:"line,attr"`
	Tags     string       `xml:"tags,attr"`
	Success  string       `xml:"success,attr"`
	Seconds  float64      `xml:"durationInSeconds,attr"`
	Text     string       `xml:",chardata"`
	Children []catch2Node `xml:",any"`
}

func readCatch2Record(l Launch) ([]byte, error) {
	return readBounded("Catch2's record", filepath.Join(l.Scratch, catch2Record), maxRecord)
}

// parseCatch2Record returns the tests that ended, and the name of the one that
// began and did not, if any. The record is written as the tests go.
func parseCatch2Record(data []byte) (ended []catch2Node, unfinished string) {
	for decoder := decodeXML(data); ; {
		token, err := decoder.Token()
		if err != nil {
			return ended, ""
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "TestCase" {
			var test catch2Node
			if decoder.DecodeElement(&test, &start) != nil {
				return ended, test.Name
			}
			ended = append(ended, test)
		}
	}
}

func (c *catch2) Judge(l Launch, r ProcessResult) []Outcome {
	data, err := readCatch2Record(l)
	if errors.Is(err, errTooLarge) {
		return unread(l, r.Exit, err)
	}
	ended, unfinished := parseCatch2Record(data)
	recorded, fatal := recordSet{}, unfinished
	for _, test := range ended {
		o := test.outcome(c.major)
		if o.Status == result.Crashed {
			fatal = test.Name
		}
		recorded.add(test.Name, o)
	}
	delete(recorded, unfinished)
	outcomes := make([]Outcome, len(l.Cases))
	for i, test := range l.Cases {
		record, exit := recorded[test.Name], r.Exit
		// A spec ignores case, so it may have run a namesake too.
		switch {
		case fatal != "" && fatal != test.Name:
			outcomes[i] = outcome(result.Error, "%q ended the process, and Catch2 can't select this test without it; rename one of them", fatal)
			continue
		case record != nil && record.Status == result.Crashed:
			outcomes[i] = outcome(result.Crashed, "killed by %s\n%s", exit, record.Message)
			continue
		case exit.Signal == 0 && recorded.anyRed():
			exit = isolate.Exit{} // the record explains it
		}
		outcomes[i] = reconcile("Catch2", record, test.Name == unfinished, exit)
	}
	return outcomes
}

// captured returns what the tests wrote to std::cout and std::cerr, which the
// XML reporter takes for itself, and whether any of them failed.
func (c *catch2) captured(l Launch) (printed string, failed bool) {
	data, err := readCatch2Record(l)
	if errors.Is(err, errTooLarge) {
		return "", true
	}
	ended, _ := parseCatch2Record(data)
	for _, test := range ended {
		printed += test.printed()
		failed = failed || test.outcome(c.major).Status.Red()
	}
	return printed, failed
}

func (n catch2Node) printed() (text string) {
	for _, stream := range n.child("OverallResult").Children {
		text += strings.TrimSpace(stream.Text) + "\n"
	}
	return text
}

func (n catch2Node) outcome(major int) (o Outcome) {
	verdict, failures := n.child("OverallResult"), strings.Join(n.failures(""), "\n")
	switch skip := n.find("Skip"); {
	case n.find("FatalErrorCondition") != nil:
		o = outcome(result.Crashed, "%s", failures)
	case verdict.Success != "true":
		if failures == "" && strings.Contains(n.Tags, "[!shouldfail]") {
			failures = "it is tagged [!shouldfail], and passed"
		}
		o = outcome(result.Failed, "%s", cmp.Or(failures, "Catch2 recorded a failure"))
	case skip != nil:
		o = outcome(result.Skipped, "%s", skip.Text)
	case failures != "" && (strings.Contains(n.Tags, "[!shouldfail]") || strings.Contains(n.Tags, "[!mayfail]")):
		o = outcome(result.XFailed, "%s", failures)
	default:
		o.Status = result.Passed
	}
	// Version 3 passes captured text on to the console, and so to the log.
	if printed := n.printed(); major == 2 && o.Status.Red() && printed != "" {
		o.Message += "\nit printed:\n" + clip.String(strings.TrimSpace(printed), maxMessage)
	}
	o.Duration = result.Seconds(verdict.Seconds).Duration()
	return o
}

// failures describes each failure under n, whose sections are named in within,
// so that its first line says both where and what.
func (n catch2Node) failures(within string) (failures []string) {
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

func (n catch2Node) expression() string {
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
func (n catch2Node) child(name string) catch2Node {
	if i := slices.IndexFunc(n.Children, func(c catch2Node) bool { return c.XMLName.Local == name }); i >= 0 {
		return n.Children[i]
	}
	return catch2Node{}
}

// find returns the first descendant with this name, or nil.
func (n catch2Node) find(name string) *catch2Node {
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
