// Package xfail drafts a list of known failures from a run that has some.
package xfail

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

const (
	// draftMonths is time enough to fix a test, and too little to forget it.
	draftMonths = 3
	// maxReason keeps a drafted reason to about a line.
	maxReason = 160
)

// entry is an override, with the keys that a draft gives it.
type entry struct {
	Reason  string   `yaml:"xfail"`
	Link    string   `yaml:"link"`
	Expires string   `yaml:"expires"`
	Tool    []string `yaml:"tool,omitempty,flow"`
	Filter  []string `yaml:"filter"`
}

// Draft is a list of known failures in the making.
type Draft struct {
	// LeftOut names each failure that xfail would not excuse, and says why.
	LeftOut []string

	failures []*failure
	byID     map[string]*failure // by base id
}

// failure is a test that failed: without a tool, or under these.
type failure struct {
	pattern, reason, link string
	plainly               bool
	tools                 []string
}

// Add takes in the tests that failed a run.
func (d *Draft) Add(run *result.Run) {
	if d.byID == nil {
		d.byID = map[string]*failure{}
	}
	for i := range run.Tests {
		r := &run.Tests[i]
		if !run.Fails(r.Status) {
			continue
		}
		if why := verdict.Inexcusable(*r); why != "" {
			d.LeftOut = append(d.LeftOut, explain.Name(r.ID)+" is left out: "+why)
			continue
		}
		f := d.byID[r.BaseID()]
		if f == nil {
			f = newFailure(r)
			d.byID[r.BaseID()], d.failures = f, append(d.failures, f)
		}
		if f.plainly = f.plainly || r.Tool == ""; !slices.Contains(f.tools, r.Tool) {
			f.tools = append(f.tools, r.Tool)
		}
	}
	for _, in := range run.Incidents {
		if !in.Warning {
			d.LeftOut = append(d.LeftOut, "an incident is left out, since no single test is to blame for it: "+explain.FirstLine(in.Message))
		}
	}
}

func newFailure(r *result.Result) *failure {
	f := &failure{pattern: r.BaseID()}
	function, _, parametrized := strings.Cut(f.pattern, "[")
	if parametrized && r.HasChangingID() {
		f.pattern = strings.ReplaceAll(function, "-", "?") + "[*]"
	}
	if r.XFail != nil { // which has expired, and is to be renewed
		f.reason, f.link = r.XFail.Reason, r.XFail.Link
		return f
	}
	f.reason = string(r.Status)
	if cause := cmp.Or(r.Cause, explain.Headline(r)); cause != "" {
		f.reason += ": " + explain.Shorten(explain.Name(cause), maxReason)
	}
	return f
}

// Len returns how many tests the draft has.
func (d *Draft) Len() int { return len(d.failures) }

// Write writes a file for --overrides, with an override for each cause of failure.
func (d *Draft) Write(w io.Writer, today time.Time) error {
	type key struct{ reason, link, tools string }
	entries, byKey := []*entry{}, map[key]*entry{}
	for _, f := range d.failures {
		tools := slices.Sorted(slices.Values(f.tools))
		if f.plainly {
			tools = nil // it will fail under any tool too
		}
		k := key{f.reason, f.link, strings.Join(tools, ",")}
		if byKey[k] == nil {
			byKey[k] = &entry{Reason: f.reason, Link: f.link, Tool: tools, Expires: today.AddDate(0, draftMonths, 0).Format(time.DateOnly)}
			entries = append(entries, byKey[k])
		}
		byKey[k].Filter = append(byKey[k].Filter, strings.ToValidUTF8(f.pattern, "?"))
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(map[string]any{"overrides": entries}), encoder.Close()); err != nil {
		return fmt.Errorf("write the draft: %w", err)
	}
	return nil
}
