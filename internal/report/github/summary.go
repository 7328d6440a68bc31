package github

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxSection keeps the seven sections together under half of the 1 MiB past
	// which GitHub drops a summary, since a step may run cordon twice.
	maxSection = 70 << 10
	// maxBlock is text that fits a section even if escaping makes it five times longer.
	maxBlock = 8 << 10
	// maxLine is for text that should stay a line or two.
	maxLine = 500
	// namedTests is how many other tests are named under a cause.
	namedTests = 10
)

// Summary writes a step summary. It is Markdown in which the run's own text
// stands only inside HTML blocks, where Markdown means nothing.
func Summary(w io.Writer, run *result.Run) error {
	var out strings.Builder
	mark := "✅"
	if run.ExitCode != result.ExitOK {
		mark = "❌"
	}
	fmt.Fprintf(&out, "## %s cordon: %s\n\n<p>%s</p>\n\n", mark, explain.Tally(run), line(machine(&run.Info)))

	if guard, _ := explain.Guard(run.Guard); guard != "" {
		fmt.Fprintf(&out, "<p>%s</p>\n\n", line(guard))
	}

	if run.Sanitize != "" {
		for _, text := range explain.KernelTally(run) {
			fmt.Fprintf(&out, "<p>%s</p>\n\n", line(text))
		}
	}

	notices := notices(run)
	section(&out, "Notices", len(notices), func(i int) string { return notices[i] })
	groups := explain.ByCause(run)
	section(&out, "Failures", len(groups), func(i int) string { return failure(groups[i], i == 0) })
	section(&out, "Incidents", len(run.Incidents), func(i int) string {
		in := run.Incidents[i]
		return details(!in.Warning, line(in.Message), block(explain.Incident(in, explain.Detail{Output: maxBlock / 2}).String()))
	})
	flaky := explain.Flaky(run)
	section(&out, "Flaky tests", len(flaky), func(i int) string {
		return failure(explain.Group{Cause: explain.Headline(flaky[i]), Tests: flaky[i : i+1]}, false)
	})
	bugs := explain.ByFinding(run)
	section(&out, "Findings", len(bugs)+len(run.Gone), func(i int) string {
		if i >= len(bugs) {
			return fmt.Sprintf("<div><code>%s</code> is gone since the baseline</div>", line(run.Gone[i-len(bugs)].String()))
		}
		return fmt.Sprintf("<div><code>%s</code> in %s</div>", line(explain.Title(bugs[i].Finding)), explain.Count(len(bugs[i].Tests), "test"))
	})
	known := explain.ByKnownFailure(run)
	section(&out, "Known failures", len(known), func(i int) string { return knownFailure(known[i]) })
	section(&out, "Suppression rules", len(run.Rules), func(i int) string {
		rule := run.Rules[i]
		use, _ := explain.RuleUse(rule)
		return fmt.Sprintf("<div><code>%s</code> <b>%s</b>: %s</div>", line(rule.ID), line(use), line(rule.Reason))
	})
	if _, err := io.WriteString(w, out.String()); err != nil {
		return fmt.Errorf("write GitHub step summary: %w", err)
	}
	return nil
}

// section writes as many of n items as fit, and says how many didn't.
func section(out *strings.Builder, title string, n int, item func(int) string) {
	if n == 0 {
		return
	}
	fmt.Fprintf(out, "### %s\n\n", title)
	end := out.Len() + maxSection
	for i := range n {
		text := item(i)
		if out.Len()+len(text) > end {
			fmt.Fprintf(out, "<p>And %d more: see the log of this step.</p>\n", n-i)
			break
		}
		out.WriteString(text + "\n")
	}
	out.WriteString("\n")
}

func machine(info *result.Info) string {
	s := "GPUs: " + explain.GPUs(info.GPUs)
	if info.Driver != "" {
		s += ", driver " + info.Driver
	}
	if len(info.Tools) > 0 {
		s += " · " + explain.Tools(info)
	}
	if info.Shard != nil {
		s += fmt.Sprintf(" · shard %d/%d", info.Shard.Index, info.Shard.Count)
	}
	return s
}

func notices(run *result.Run) []string {
	var all []string
	add := func(label, text string) {
		all = append(all, fmt.Sprintf("<p><b>%s:</b> %s</p>", label, line(text)))
	}
	for _, p := range explain.Problems(run) {
		add("Error", p.Message)
	}
	for _, warning := range run.Warnings {
		add("Warning", warning)
	}
	for _, hint := range run.Hints {
		add("Hint", hint)
	}
	return all
}

func failure(group explain.Group, open bool) string {
	first, rest := group.Tests[0], group.Tests[1:]
	title := "<code>" + line(first.ID) + "</code>"
	body := block(explain.Failure(first, explain.Detail{Output: maxBlock / 2}).String())
	if len(rest) > 0 {
		title += fmt.Sprintf(" and %d more", len(rest))
		var repros []string
		for _, r := range rest[:min(len(rest), namedTests)] {
			repros = append(repros, explain.Name(r.Repro))
		}
		body += fmt.Sprintf("<p>%d of the others:</p>%s", len(repros), block(strings.Join(repros, "\n")))
	}
	return details(open, title+": "+line(group.Cause), body)
}

func knownFailure(m *explain.Marked) string {
	var repros []string
	for _, r := range m.XFailed[:min(len(m.XFailed), namedTests)] {
		repros = append(repros, explain.Name(r.Repro))
	}
	body := "<p>" + line(explain.Reference(&m.KnownFailure)) + "</p>"
	if len(repros) > 0 {
		body += block(strings.Join(repros, "\n"))
	}
	for _, r := range m.Passed[:min(len(m.Passed), namedTests)] {
		body += "<div><code>" + line(r.ID) + "</code> passed</div>"
	}
	tally, attention := m.Tally()
	return details(attention, "<b>"+line(tally)+"</b>: "+line(m.Reason), body)
}

func details(open bool, title, body string) string {
	tag := "<details>"
	if open {
		tag = "<details open>"
	}
	return tag + "<summary>" + title + "</summary>" + body + "</details>"
}

func line(s string) string {
	return escape(explain.Shorten(explain.Plain(s), maxLine))
}

func block(s string) string {
	return "<pre>" + escape(strings.ToValidUTF8(clip.String(s, maxBlock), "")) + "</pre>"
}

// escape also hides newlines, since a blank line would end the HTML block.
func escape(s string) string {
	return strings.ReplaceAll(html.EscapeString(s), "\n", "&#10;")
}
