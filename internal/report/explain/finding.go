package explain

import (
	"fmt"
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
		marks = append(marks, "allowed by --only-new")
	}
	if len(marks) == 0 {
		return Name(f.WithRanks())
	}
	return Name(f.WithRanks() + " (" + strings.Join(marks, ", ") + ")")
}

// Report returns the sanitizer's own words, after those of a failed assert. Its
// XML has none for the sides of a race.
func Report(f result.Finding) string {
	lines := []string{f.Summary}
	if f.Assertion != "" {
		lines = []string{"Assertion `" + f.Assertion + "` failed"}
	}
	if f.Detail != "" {
		lines = append(lines, f.Detail)
	} else {
		for _, access := range f.Race {
			lines = append(lines, access.Direction+" in "+Frame(access.Frame))
		}
	}
	return strings.TrimSpace(Readable(strings.Join(lines, "\n")))
}

// Advice says what to do about a finding or how to get more out of it, or nothing.
func Advice(f result.Finding) string {
	switch {
	case f.Rule != "" && f.Unless != "":
		return "If " + Name(f.Unless) + ", save this rule in a file for --suppressions:\n" + Readable(f.Rule)
	case f.Rule != "":
		return "The test itself passed. If it means to cause this error, save this rule in a file for --suppressions:\n" + Readable(f.Rule)
	case f.Kernel == "" || f.Line > 0 || len(f.Device)+len(f.Race) == 0: // or its tool knows no lines
		return ""
	case inLibrary(f):
		return "The kernel is a library's: look first at the pointers and sizes that it was given."
	}
	return "To see the kernel's file and line, build it with -lineinfo."
}

// inLibrary reports whether a library that is not the user's made the call.
func inLibrary(f result.Finding) bool {
	return strings.HasPrefix(f.Origin, "lib") && len(f.Host) > 0 && (f.Host[0].System || f.Host[0].IsInstalled())
}

// Place returns file:line, or the file alone if the line is unknown.
func Place(file string, line int) string {
	if line <= 0 {
		return Name(file)
	}
	return fmt.Sprintf("%s:%d", Name(file), line)
}

// Finding describes f in full: first the user's own lines, then what was reported,
// then the stacks. Those are shortened unless allFrames is set.
func Finding(f result.Finding, allFrames bool) Text {
	var t Text
	t.add(Fault, "", Title(f))
	if c := f.Caller; c != nil {
		t.quote(c.File, c.Line, c.Source)
	}
	t.quote(f.File, f.Line, f.Source)
	t.add(Normal, "    ", Report(f))
	t.stack("device", f.Device, allFrames)
	t.stack("host", f.Host, allFrames)
	t.add(Warning, "    ", Advice(f))
	return t
}

func (t *Text) quote(file string, line int, source string) {
	if source != "" {
		t.add(Faint, "    ", Place(file, line))
		t.add(Source, "    > ", strings.TrimSpace(source))
	}
}
