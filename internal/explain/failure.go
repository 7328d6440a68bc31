package explain

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// fullFindings is how many of a test's findings are spelled out: past the
	// first few they mostly follow from those, and a title each is enough.
	fullFindings = 10
	// maxLogs is how many failing attempts show their logs: enough to compare.
	maxLogs = 3
	// maxSuspects is more than the tests that ever share a GPU.
	maxSuspects = 64
)

// Role is what a line is for, and so how it should look.
type Role int

// The roles.
const (
	Normal Role = iota
	Faint
	Fault
	Source
	Warning
	Command // a shell line to paste
)

// Line is one line of plain text.
type Line struct {
	Role Role
	Text string
}

// Text is a passage of a report.
type Text []Line

func (t *Text) add(role Role, indent, s string) {
	for line := range strings.Lines(Readable(s)) {
		*t = append(*t, Line{role, indent + strings.TrimSuffix(line, "\n")})
	}
}

// paragraph appends more, after a blank line.
func (t *Text) paragraph(more Text) {
	if len(*t) > 0 && len(more) > 0 {
		*t = append(*t, Line{})
	}
	*t = append(*t, more...)
}

func passage(role Role, s string) (t Text) {
	t.add(role, "", s)
	return t
}

func (t Text) String() string {
	lines := make([]string, len(t))
	for i, line := range t {
		lines[i] = line.Text
	}
	return strings.Join(lines, "\n")
}

// Headline is the one line that says most about a result.
func Headline(r *result.Result) string {
	line := cmp.Or(FirstLine(r.Diagnosis), FirstLine(r.Message))
	if open := result.Open(r.Findings); line == "" && len(open) > 0 {
		return Name(open[0].String())
	}
	return line
}

// Rate states the failure rate of a repeated test, or nothing.
func Rate(r *result.Result) string {
	if r.Repeats == nil || r.Repeats.Runs == 0 {
		return ""
	}
	failures, runs := r.Repeats.Failures, r.Repeats.Runs
	return fmt.Sprintf("failed %d of %s (%.3g%%)", failures, Count(runs, "run"), 100*float64(failures)/float64(runs))
}

// Log is what one process printed.
type Log struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// ReadLog returns about limit bytes of a log as readable text, or why it can't.
func ReadLog(path string, limit int) string {
	if path == "" || limit <= 0 {
		return ""
	}
	s, err := clip.File(path, limit)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "[the log " + Name(path) + " is gone]"
	case err != nil:
		return "[cannot read the log: " + Name(err.Error()) + "]"
	}
	return Readable(s)
}

// Logs returns the output worth showing for r, about limit bytes in all: that
// of its first failing attempts if it was repeated or flaky, and otherwise
// that of the attempt which decided its verdict.
func Logs(r *result.Result, limit int) []Log {
	var paths, titles []string
	for i, a := range r.Attempts {
		counts := a.Void == "" && a.Purpose != result.Diagnose && a.Purpose != result.Probe
		if (r.Repeats != nil || r.Status == result.Flaky) && counts && a.Red() && a.Log != "" && len(paths) < maxLogs {
			paths = append(paths, a.Log)
			titles = append(titles, fmt.Sprintf("output of failing attempt %d of %d", i+1, len(r.Attempts)))
		}
	}
	if len(paths) == 0 {
		title := "output"
		if slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return a.Batch && a.Log == r.Log }) {
			if !r.Status.Red() {
				return nil
			}
			title = "output, shared with the other tests of its batch"
		}
		paths, titles = []string{r.Log}, []string{title}
	}
	var logs []Log
	for i, path := range paths {
		if text := ReadLog(path, limit/len(paths)); text != "" {
			logs = append(logs, Log{titles[i], text})
		}
	}
	return logs
}

// Message returns about limit bytes of r's message. If one of the logs already
// shows the framework's failure text, only the first line is left.
func Message(r *result.Result, logs []Log, limit int) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(r.Message), "\n")
	rest = Readable(clip.String(rest, limit))
	if rest == "" || slices.ContainsFunc(logs, func(log Log) bool { return holds(log.Text, rest) }) {
		return Readable(clip.String(first, limit))
	}
	return Readable(clip.String(first, limit)) + "\n" + rest
}

// holds reports whether log has each line of text, in order.
func holds(log, text string) bool {
	for line := range strings.Lines(text) {
		var found bool
		if _, log, found = strings.Cut(log, strings.TrimSpace(line)); !found {
			return false
		}
	}
	return true
}

// Detail is how much of a failure to show.
type Detail struct {
	Output    int  // bytes of logs, and again of the message
	AllFrames bool // system frames too
}

// Failure tells all that is known of a failure: diagnosis first, and last the
// line to paste.
func Failure(r *result.Result, d Detail) Text {
	logs := Logs(r, d.Output)
	t := passage(Fault, r.Diagnosis)
	t.paragraph(passage(Normal, Message(r, logs, d.Output)))
	t.findings(r.Findings, d)
	t.paragraph(Remarks(r))
	for _, log := range logs {
		t.log(log)
	}
	if r.Repro != "" {
		t.paragraph(Text{{Faint, "To reproduce:"}, {Command, "  " + Name(r.Repro)}})
	}
	return t
}

// Remarks lists what is worth knowing of a test whether or not it failed: its
// excused findings, warnings and failure rate.
func Remarks(r *result.Result) Text {
	var t Text
	for _, f := range r.Findings {
		if f.Excused() {
			t.add(Faint, "", Title(f))
		}
	}
	for _, w := range r.Warnings {
		t.add(Warning, "", "warning: "+w)
	}
	t.add(Warning, "", Rate(r))
	return t
}

// Incident tells all that is known of an incident.
func Incident(in result.Incident, d Detail) Text {
	t := passage(Fault, in.Message)
	t.findings(in.Findings, d)
	if len(in.Suspects) > 0 {
		t.paragraph(Text{{Faint, "Suspects:"}})
	}
	for i, id := range in.Suspects {
		if i == maxSuspects {
			t = append(t, Line{Faint, fmt.Sprintf("  and %d more", len(in.Suspects)-i)})
			break
		}
		t = append(t, Line{Normal, "  " + Name(id)})
	}
	if text := ReadLog(in.Log, d.Output); text != "" {
		t.log(Log{"output", text})
	}
	return t
}

func (t *Text) findings(findings []result.Finding, d Detail) {
	for i, f := range result.Open(findings) {
		if i < fullFindings {
			t.paragraph(Finding(f, d.AllFrames))
		} else {
			t.add(Fault, "", Title(f))
		}
	}
}

func (t *Text) log(log Log) {
	t.paragraph(Text{{Faint, "----- " + log.Title + " -----"}})
	t.add(Normal, "", log.Text)
}
