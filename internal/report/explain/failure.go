package explain

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// fullFindings is how many of a test's findings are spelled out: past the
	// first few they mostly follow from those, and a title each is enough.
	fullFindings = 10
	// maxSuspects is more than the tests that ever share a GPU.
	maxSuspects = 64
)

// Headline is the one line that says most about a result.
func Headline(r *result.Result) string {
	line := cmp.Or(FirstLine(r.Diagnosis), FirstLine(r.Message))
	if open := result.Open(r.Findings); line == "" && len(open) > 0 {
		return Name(open[0].WithRanks())
	}
	return line
}

// rate states the failure rate of a repeated test, or nothing.
func rate(r *result.Result) string {
	if r.Repeats == nil || r.Repeats.Runs == 0 {
		return ""
	}
	failures, runs := r.Repeats.Failures+r.Repeats.XFailed, r.Repeats.Runs
	return fmt.Sprintf("failed %d of %s (%.3g%%)", failures, Count(runs, "run"), 100*float64(failures)/float64(runs))
}

// Detail is how much of a failure to show.
type Detail struct {
	Output    int  // bytes of logs, and again of the message
	AllFrames bool // system frames too
}

// Failure tells all that is known of a failure: first its diagnosis and findings,
// then what the test itself said, and last the line to paste.
func Failure(r *result.Result, d Detail) Text {
	logs := Logs(r, d.Output)
	t := passage(Fault, r.Diagnosis)
	t.findings(r.Findings, d)
	t.paragraph(passage(Normal, withoutFinding(Message(r, logs, d.Output), r.Findings)))
	t.paragraph(append(passage(Faint, KnownFailure(r)), Remarks(r)...))
	for _, log := range logs {
		t.log(log)
	}
	t.paragraph(rankEndings(shownAttempt(r)))
	if _, err := os.Stat(result.TempFiles(r.Log)); err == nil && r.Log != "" {
		t.paragraph(Text{{Faint, "Its temporary files are in " + Name(result.TempFiles(r.Log))}})
	}
	t.repro(r.Repro)
	return t
}

// withoutFinding drops a message's first line if it only names the first open finding.
func withoutFinding(message string, findings []result.Finding) string {
	open := result.Open(findings)
	if len(open) == 0 || !strings.HasPrefix(message, open[0].Tool+": "+open[0].String()) {
		return message
	}
	_, rest, _ := strings.Cut(message, "\n")
	return rest
}

func (t *Text) repro(line string) {
	if line != "" {
		t.paragraph(Text{{Faint, "To reproduce:"}, {Command, "  " + Name(line)}})
	}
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
	for _, w := range r.Raised {
		t.add(Faint, "", "raised: "+w)
	}
	t.add(Warning, "", rate(r))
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
	t.repro(in.Repro)
	return t
}

func (t *Text) findings(findings []result.Finding, d Detail) {
	for i, f := range result.Open(findings) {
		if i < fullFindings {
			text := Finding(f, d.AllFrames)
			if f.Tool != "" {
				text[0].Text = Name(f.Tool) + ": " + text[0].Text
			}
			t.paragraph(text)
		} else {
			t.add(Fault, "", Title(f))
		}
	}
}

func (t *Text) log(log Log) {
	t.paragraph(Text{{Faint, "----- " + log.Title + " -----"}})
	t.add(Normal, "", log.Text)
}
