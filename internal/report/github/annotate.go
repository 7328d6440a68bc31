// Package github reports a run to GitHub Actions: annotations on the source,
// and a step summary.
package github

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxAnnotations is how many errors, and how many warnings, GitHub keeps of a step.
	maxAnnotations = 10
	// GitHub cuts a message at 4,096 characters and a title at 255.
	maxMessage, maxTitle = 3900, 250
	// annotationOutput leaves most of a message to the findings.
	annotationOutput = 1500
)

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

type place struct {
	file string
	line int
}

type annotator struct {
	root, workspace string
	out             strings.Builder
	counts          map[string]int // by level
}

// Annotate writes workflow commands: an error for each problem, incident and
// cause of failure, and a warning for each warning, flaky test and passed xfail.
// An error points at the faulty kernel if that lies in workspace, the folder of
// the checkout, or else at the user's line that led to it, or else at the line that failed.
func Annotate(w io.Writer, run *result.Run, workspace string) error {
	a := &annotator{root: run.Root, workspace: cmp.Or(workspace, run.Root), counts: map[string]int{}}
	detail := explain.Detail{Output: annotationOutput}
	for _, p := range explain.Problems(run) {
		a.add("error", place{}, "cordon: "+explain.Exit(p.Code), p.Message)
	}
	for _, warning := range run.Warnings {
		a.add("warning", place{}, "cordon", warning)
	}
	groups := explain.ByCause(run)
	for _, group := range groups[:min(len(groups), maxAnnotations)] {
		r := group.Tests[0]
		title := fmt.Sprintf("%s: %s", r.Status, r.ID)
		if n := group.Size(); n > 1 {
			title = fmt.Sprintf("%d tests failed, among them %s", n, r.ID)
		}
		a.add("error", a.locate(r), title, explain.Failure(r, detail).String())
	}
	for _, in := range run.Incidents {
		level := "error"
		if in.Warning {
			level = "warning"
		}
		a.add(level, a.locate(&result.Result{Findings: in.Findings}), "cordon: incident", explain.Incident(in, detail).String())
	}
	flaky := explain.Flaky(run)
	for _, r := range flaky[:min(len(flaky), maxAnnotations)] {
		a.add("warning", a.locate(r), "flaky: "+r.ID, explain.Failure(r, detail).String())
	}
	for _, m := range explain.ByKnownFailure(run) {
		for _, r := range m.Passed {
			a.add("warning", a.locate(r), "passed unexpectedly: "+r.ID, explain.KnownFailure(r))
		}
	}
	for _, rule := range run.Rules {
		if rule.Expired || rule.Soon {
			use, _ := explain.RuleUse(rule)
			a.add("warning", place{}, "suppression rule "+rule.ID, rule.Where+": "+use)
		}
	}
	if _, err := io.WriteString(w, a.out.String()); err != nil {
		return fmt.Errorf("write GitHub annotations: %w", err)
	}
	return nil
}

func (a *annotator) add(level string, at place, title, message string) {
	if a.counts[level]++; a.counts[level] > maxAnnotations {
		return
	}
	a.out.WriteString("::" + level + " ")
	if at.file != "" {
		fmt.Fprintf(&a.out, "file=%s,", escapeProperty.Replace(explain.Name(at.file)))
	}
	if at.line > 0 {
		fmt.Fprintf(&a.out, "line=%d,", at.line)
	}
	title = explain.Shorten(explain.Name(title), maxTitle)
	message = strings.ToValidUTF8(clip.String(explain.Plain(message), maxMessage), "")
	fmt.Fprintf(&a.out, "title=%s::%s\n", escapeProperty.Replace(title), escapeData.Replace(message))
}

// locate returns the place nearest to the fault that is the user's own, in the workspace.
func (a *annotator) locate(r *result.Result) place {
	for _, f := range result.Open(r.Findings) {
		for _, frame := range slices.Concat([]result.Frame{{File: f.File, Line: f.Line}}, f.Device, f.Host) {
			if p, found := a.inWorkspace(frame.File, frame.Line); found && a.isOwn(frame) {
				return p
			}
		}
	}
	p, _ := a.inWorkspace(explain.FailingLine(r))
	return p
}

// isOwn reports whether a frame may be in the user's source. A virtual environment is
// often inside the checkout, and a relative path may be of the tree that built a library.
func (a *annotator) isOwn(frame result.Frame) bool {
	if frame.System || frame.IsInstalled() {
		return false
	}
	if filepath.IsAbs(frame.File) {
		return true
	}
	_, err := os.Stat(filepath.Join(a.root, frame.File))
	return err == nil
}

func (a *annotator) inWorkspace(file string, line int) (_ place, found bool) {
	if file == "" {
		return place{}, false
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(a.root, file)
	}
	if file = explain.Relative(a.workspace, file); !filepath.IsLocal(file) {
		return place{}, false
	}
	return place{file, line}, true
}
