package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	gojunit "github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxMessage bounds an attribute that readers show as one line.
	maxMessage = 1000
	// minStory is the least room in which a failure can be told in full. In
	// less, the marks for what was cut would crowd out the rest.
	minStory = 1000
)

type testcase struct {
	XMLName xml.Name `xml:"testcase"`
	// The embedded case's own elements must come after these.
	Properties *[]gojunit.Property `xml:"properties>property"`
	gojunit.Testcase
	File  string        `xml:"file,attr,omitempty"`
	Line  int           `xml:"line,attr,omitempty"`
	Flaky *flakyFailure `xml:"flakyFailure"`
}

// flakyFailure is Surefire's element for a failure that a rerun didn't repeat.
type flakyFailure struct {
	Message string         `xml:"message,attr"`
	Type    string         `xml:"type,attr"`
	Trace   gojunit.Output `xml:"stackTrace"`
}

// outcome is which element a case holds. It is never two: Jenkins lets
// skipped beat failure.
type outcome int

const (
	passed outcome = iota
	flaky
	skipped
	failed
	errored
)

// entry is a case before its text is known.
type entry struct {
	*result.Result
	incident    *result.Incident // that Result stands for, if any
	class, name string
	renamed     bool // its class and name don't spell its id
	file        string
	outcome     outcome
	bare        int   // its size with no text
	pool        *pool // that pays for its text; nil if it has none
}

// entries returns a case for each test, and one for each red incident and
// problem, since most readers show nothing but cases.
func entries(run *result.Run, o Options) []*entry {
	all := make([]*entry, 0, len(run.Tests))
	// GitLab drops a case whose class and name it has seen.
	taken := make(map[[2]string]bool, len(run.Tests))
	add := func(r *result.Result, in *result.Incident) {
		e := &entry{Result: r, incident: in, outcome: outcomeOf(run, r.Status)}
		// Jenkins would take what precedes a dot for a package.
		class, name := strings.ReplaceAll(r.Suite, ".", "_"), cmp.Or(strings.TrimPrefix(r.ID, r.Suite+"::"), r.Name)
		if o.Names != nil {
			if theirClass, theirName, ok := o.Names(&r.Test); ok {
				class, name, e.renamed = theirClass, theirName+strings.TrimPrefix(name, r.Name), true
			}
		}
		e.class, name = explain.Name(class), explain.Name(name)
		e.name = name
		for n := 2; taken[[2]string{e.class, e.name}]; n++ {
			e.name = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[[2]string{e.class, e.name}] = true
		e.file = explain.Name(explain.Relative(run.Root, r.File))
		all = append(all, e)
	}
	own := func(name, message string) *result.Result {
		return &result.Result{Test: result.Test{Suite: ownSuite, Name: name}, Status: result.Error, Message: message}
	}
	for i := range run.Tests {
		add(&run.Tests[i], nil)
	}
	for i, in := range run.Incidents {
		if !in.Warning {
			add(own(fmt.Sprintf("incident %d", i+1), in.Message), &run.Incidents[i])
		}
	}
	for _, p := range explain.Problems(run) {
		add(own("run: "+explain.Exit(p.Code), p.Message), nil)
	}
	return all
}

func outcomeOf(run *result.Run, status result.Status) outcome {
	switch {
	case status == result.Error:
		return errored
	case run.Fails(status):
		return failed
	case status == result.Flaky:
		return flaky
	case status == result.Passed:
		return passed
	}
	return skipped
}

// wantsText reports whether the case has anything to say beyond its outcome.
func (e *entry) wantsText() bool {
	return e.outcome != passed || e.Log != "" || len(e.Findings) > 0 || len(e.Warnings)+len(e.Raised) > 0 || e.Repeats != nil
}

// render makes the case, with about limit bytes of text.
func (e *entry) render(limit int, extended bool) testcase {
	tc := testcase{Testcase: gojunit.Testcase{Name: e.name, Classname: e.class, Time: seconds(e.Duration)}}
	if extended && e.file != "" {
		tc.File, tc.Line = e.file, e.Line
	}
	properties := e.Properties
	if e.renamed && e.outcome >= failed {
		properties = append(slices.Clip(properties), result.Property{Name: IDProperty, Value: e.ID})
	}
	if extended && len(properties) > 0 {
		tc.Properties = new([]gojunit.Property)
		for _, p := range properties {
			*tc.Properties = append(*tc.Properties, gojunit.Property{Name: explain.Name(p.Name), Value: explain.Plain(p.Value)})
		}
	}
	res := &gojunit.Result{Type: string(e.Status)}
	if limit > 0 {
		res.Message = explain.Shorten(e.headline(), min(limit/2, maxMessage))
		// GitLab shows an element's text, and never its message.
		res.Data = e.story(limit - len(res.Message))
	}
	switch e.outcome {
	case passed:
		if res.Data != "" {
			tc.SystemOut = &gojunit.Output{Data: res.Data}
		}
	case flaky:
		tc.Flaky = &flakyFailure{res.Message, res.Type, gojunit.Output{Data: res.Data}}
	case skipped:
		tc.Skipped = res
	case failed:
		tc.Failure = res
	case errored:
		tc.Error = res
	}
	return tc
}

func (e *entry) headline() string {
	line := explain.Headline(e.Result)
	if e.Status == result.NotRun || e.Status == result.XFailed {
		// Readers call both skipped, and don't show the type.
		return strings.TrimSuffix(string(e.Status)+": "+line, ": ")
	}
	return cmp.Or(line, string(e.Status))
}

// story returns the text of the case's element.
func (e *entry) story(limit int) string {
	detail := explain.Detail{Output: limit / 2}
	var parts []string
	// A known failure is told in full, though readers call it skipped.
	switch known := e.Status == result.XFailed && e.XFail.Holds(); {
	case e.outcome == passed || e.outcome == skipped && !known:
		if e.outcome == skipped {
			parts = append(parts, e.headline())
		}
		for _, f := range result.Open(e.Findings) {
			parts = append(parts, explain.Title(f))
		}
		parts = append(parts, explain.Remarks(e.Result).String())
		if limit >= minStory {
			for _, log := range explain.Logs(e.Result, detail.Output) {
				parts = append(parts, log.Text)
			}
		}
		return explain.Shorten(strings.Trim(strings.Join(parts, "\n"), "\n"), limit)
	case limit < minStory:
		// Half a line to paste is worse than none.
		if repro := "\n" + explain.Name(e.Repro); len(repro) <= limit {
			return strings.TrimSpace(explain.Shorten(e.headline(), limit-len(repro)) + repro)
		}
		return explain.Shorten(e.headline(), limit)
	case e.incident != nil:
		return trim(explain.Incident(*e.incident, detail).String(), limit)
	}
	return cmp.Or(trim(explain.Failure(e.Result, detail).String(), limit), e.headline())
}

// trim cuts the middle, which spares the diagnosis and the line to paste.
func trim(s string, limit int) string {
	return strings.ToValidUTF8(clip.String(s, limit), "")
}
