package doctest

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// recordFile is the XML report in a launch's scratch folder.
const recordFile = "doctest.xml"

// record is doctest's report on one process, which it writes as the tests go.
type record struct {
	runs   []*run
	totals attributes // how many tests passed and failed; nil unless the run got to its end
}

// run is what a record says of one test that started.
type run struct {
	identity
	opening  attributes // its decorators
	closing  attributes // its verdict; nil unless it ended
	failures []string
	messages []string // of MESSAGE and WARN, which fail nothing
	aborted  bool     // by a REQUIRE or a FAIL
	crash    string
}

// attributes are those of one element.
type attributes map[string]string

func attributesOf(e xml.StartElement) attributes {
	a := attributes{}
	for _, attribute := range e.Attr {
		a[attribute.Name.Local] = attribute.Value
	}
	return a
}

func (a attributes) identity() identity {
	line, _ := strconv.Atoi(a["line"])
	return identity{a["name"], a["filename"], line}
}

// recordParser reads a record without regard to how its elements nest. A crash
// cuts it short, and a child that a test forks may close them all a first time.
type recordParser struct {
	record
	current  *run
	open     bool // the current test's element is
	subcases []string
	event    event
	text     string // of the element that began last
}

// event is an assertion or a message, as far as it has been read.
type event struct {
	attributes
	what, context string
}

func parseRecord(data []byte) record {
	var p recordParser
	for decoder := framework.DecodeXML(data); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return p.record
		}
		switch token := token.(type) {
		case xml.StartElement:
			p.text = ""
			p.start(token.Name.Local, attributesOf(token))
		case xml.CharData:
			p.text += string(token)
		case xml.EndElement:
			if p.current != nil {
				p.end(token.Name.Local, strings.TrimSpace(p.text))
			}
		}
	}
}

func (p *recordParser) start(element string, a attributes) {
	switch element {
	case "TestCase":
		p.current, p.open, p.subcases = &run{identity: a.identity(), opening: a}, true, nil
		p.runs = append(p.runs, p.current)
	case "SubCase":
		p.subcases = append(p.subcases, "\n  in subcase "+a["name"])
	case "Expression", "Message":
		p.event = event{attributes: a}
	case "Exception":
		if a["crash"] != "" { // or else an assertion's expression threw it
			p.event = event{attributes: a}
		}
	case "OverallResultsAsserts":
		if p.current != nil && (p.open || a["test_case_success"] != "") {
			if p.current.closing != nil {
				p.current.crash = "" // it was a child's
			}
			p.current.closing = a
		}
	case "OverallResultsTestCases":
		p.totals = a
	}
}

func (p *recordParser) end(element, text string) {
	e, r := &p.event, p.current
	switch element {
	case "TestCase":
		p.open = false
	case "SubCase":
		p.subcases = p.subcases[:max(len(p.subcases)-1, 0)]
	case "Original":
		e.what = fmt.Sprintf("%s(%s)", e.attributes["type"], text)
	case "Expanded":
		e.what += " with " + text
	case "ExpectedException", "ExpectedExceptionString":
		e.what += ", expecting " + text
	case "Text":
		e.what = text
	case "Info":
		e.context += "\n  " + text
	case "Exception":
		switch e.attributes["crash"] {
		case "true":
			r.crash = text + strings.Join(p.subcases, "")
		case "false":
			r.failures = append(r.failures, place(r.identity)+"unexpected exception: "+text)
		default:
			e.what += " threw: " + strings.Trim(text, `"`)
		}
	case "Expression", "Message":
		described := place(e.identity()) + e.what + e.context + strings.Join(p.subcases, "")
		if e.attributes["success"] == "true" || strings.HasPrefix(e.attributes["type"], "WARN") {
			r.messages = append(r.messages, described)
		} else {
			r.failures = append(r.failures, described)
			r.aborted = r.aborted || strings.HasPrefix(e.attributes["type"], "REQUIRE") || e.attributes["type"] == "FATAL ERROR"
		}
	}
}

func place(id identity) string { return fmt.Sprintf("%s:%d: ", filepath.Base(id.File), id.Line) }

// outcome returns doctest's word on a test that ended.
func (rec record) outcome(r *run) (o framework.Outcome) {
	failures := strings.Join(r.failures, "\n")
	success, told := r.closing["test_case_success"]
	if !told { // before version 2.4.7, only the totals tell
		success = strconv.FormatBool(rec.totals["failures"] == "0")
	}
	switch {
	case r.crash != "":
		o = framework.NewOutcome(result.Crashed, "%s\n%s", r.crash, failures)
	case success != "true":
		o = framework.NewOutcome(result.Failed, "%s\n%s", r.brokenPromise(), failures)
	case failures != "":
		o = framework.NewOutcome(result.XFailed, "%s", failures)
	default:
		o.Status = result.Passed
	}
	seconds, _ := strconv.ParseFloat(r.closing["duration"], 64)
	o.Duration = result.Seconds(seconds).Duration()
	return o
}

// brokenPromise says why a test failed, where its failed assertions don't.
func (r *run) brokenPromise() string {
	switch expected := r.closing["expected_failures"]; {
	case r.opening["should_fail"] == "true":
		return "it is marked doctest::should_fail, and passed"
	case expected != "" && expected != r.closing["failures"]:
		return fmt.Sprintf("it is marked doctest::expected_failures(%s), and had %s", expected, r.closing["failures"])
	case len(r.failures) > 0:
		return ""
	case r.opening["timeout"] != "":
		return fmt.Sprintf("it is marked doctest::timeout(%s), and took %s s", r.opening["timeout"], r.closing["duration"])
	}
	return "doctest recorded a failure"
}
