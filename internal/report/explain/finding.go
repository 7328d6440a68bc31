package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Title says in one line what a finding is, how often it was reported, and how
// it stands to the rules and the baseline.
func Title(f result.Finding) string {
	var marks []string
	if f.Count > 1 {
		marks = append(marks, Count(f.Count, "report"))
	}
	if f.Baseline != "" {
		marks = append(marks, f.Baseline)
	}
	if f.SuppressedBy != "" {
		marks = append(marks, "suppressed by "+f.SuppressedBy)
	} else if f.Tolerated {
		marks = append(marks, "tolerated")
	}
	if len(marks) == 0 {
		return Name(f.WithRanks())
	}
	return Name(f.WithRanks() + " (" + strings.Join(marks, ", ") + ")")
}

// Report returns the sanitizer's own words. Its XML has none for the sides of a race.
func Report(f result.Finding) string {
	lines := []string{f.Summary}
	if f.Detail != "" {
		lines = append(lines, f.Detail)
	} else {
		for _, access := range f.Race {
			lines = append(lines, access.Direction+" in "+Frame(access.Frame))
		}
	}
	return strings.TrimSpace(Readable(strings.Join(lines, "\n")))
}

// Advice says how to get more out of a finding, or nothing.
func Advice(f result.Finding) string {
	if f.Kernel != "" && f.Line == 0 {
		return "To see the kernel's file and line, build it with -lineinfo."
	}
	return ""
}

// Frame describes one level of a stack.
func Frame(f result.Frame) string {
	s := cmp.Or(f.Func, "??")
	switch {
	case f.File != "":
		s += " at " + Place(f.File, f.Line)
	case f.Module != "":
		s += " in " + f.Module
	}
	return FirstLine(s)
}

// Place returns file:line, or the file alone if the line is unknown.
func Place(file string, line int) string {
	if line <= 0 {
		return Name(file)
	}
	return fmt.Sprintf("%s:%d", Name(file), line)
}

// Finding describes f in full. System frames are folded unless allFrames is set.
func Finding(f result.Finding, allFrames bool) Text {
	var t Text
	t.add(Fault, "", Title(f))
	if f.Source != "" {
		t.add(Faint, "    ", Place(f.File, f.Line))
		t.add(Source, "    > ", strings.TrimSpace(f.Source))
	}
	t.add(Normal, "    ", Report(f))
	t.stack("device", f.Device, allFrames)
	t.stack("host", f.Host, allFrames)
	t.add(Warning, "    ", Advice(f))
	return t
}

func (t *Text) stack(side string, frames []result.Frame, all bool) {
	if len(frames) == 0 {
		return
	}
	const indent = "      "
	t.add(Faint, "    ", side+" stack:")
	shown := frames
	if !all {
		shown = slices.DeleteFunc(slices.Clone(frames), func(f result.Frame) bool { return f.System })
	}
	if len(shown) == 0 {
		shown = frames[:1]
	}
	for _, f := range shown {
		t.add(Normal, indent, Frame(f))
	}
	if folded := len(frames) - len(shown); folded > 0 {
		t.add(Faint, indent, "("+Count(folded, "system frame")+" folded)")
	}
}
