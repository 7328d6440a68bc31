package host

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// These bound one report, whose end may be missing. A sanitizer prints at most
// 256 frames for a stack, and a race in a thread of a thread has a few stacks.
const (
	maxSections = 32
	maxFrames   = 256
)

// report is what a sanitizer printed of one bug. The finding has what the first
// line tells. Its kind is empty if only a stack would show that a sanitizer printed that.
type report struct {
	result.Finding
	sections []section // the first line's own is the first
	bytes    int
}

// section is a line of a report, and the stack under it, if any.
type section struct {
	text  string
	stack []result.Frame
}

func newReport(f result.Finding) *report {
	f.Count = 1
	return &report{Finding: f, sections: []section{{}}, bytes: len(f.Summary)}
}

// addText reports whether there was room for the line.
func (r *report) addText(text string) bool {
	r.sections, r.bytes = append(r.sections, section{text: text}), r.bytes+len(text)
	return len(r.sections) < maxSections
}

// takes reports whether a line of text is part of the report. Nothing marks the
// end of a leak's report or of GCC's UBSan's, which end with their one stack.
func (r *report) takes(line string) bool {
	if !r.Warning {
		return true
	}
	// Before its stack UBSan may have a note, and under that a picture of memory.
	last := r.sections[len(r.sections)-1]
	underNote := last.text != "" && (strings.HasPrefix(line, " ") || line == "<memory cannot be printed>")
	return r.Tool == ubsan && last.stack == nil && (underNote || strings.Contains(line, ": note: "))
}

func (r *report) addFrame(f result.Frame, first bool) {
	s := &r.sections[len(r.sections)-1]
	if !first && s.stack == nil && len(r.sections) > 1 && r.sections[len(r.sections)-2].stack != nil {
		// Another thread has printed a line in the middle of the stack.
		r.sections = r.sections[:len(r.sections)-1]
		s = &r.sections[len(r.sections)-1]
	}
	if len(s.stack) < maxFrames {
		s.stack, r.bytes = append(s.stack, f), r.bytes+len(f.Func)+len(f.File)+len(f.Module)
	}
}

// finding returns the report as a finding, or nil if it is no report after all.
func (r *report) finding() *result.Finding {
	stacks := slices.DeleteFunc(slices.Clone(r.sections), func(s section) bool { return s.stack == nil })
	if r.Kind == "" && len(stacks) == 0 {
		return nil
	}
	f := r.Finding
	f.Kind, f.Detail = cmp.Or(f.Kind, otherUndefined), r.detail()
	if len(stacks) == 0 {
		return &f
	}
	if f.Kind == kindRace && len(stacks) > 1 {
		// Which access came second is chance, and must not change the signature.
		stacks = stacks[:2]
		slices.SortFunc(stacks, byPlace)
		f.Race = []result.Access{stacks[0].access(), stacks[1].access()}
	}
	f.Runtime, f.Host = stacks[0].split()
	if len(f.Host) > 0 {
		f.Origin = symbol.BaseName(f.Host[0].Module)
	}
	// UBSan's first line has the true line, even where the optimiser has merged several.
	switch at := finding.Culprit(f.Host); {
	case at.File == "" || at.System && (f.File != "" || !hasLine(f.Host[0])):
	case f.File != "" && symbol.BaseName(f.File) == symbol.BaseName(at.File):
		f.File = at.File
	default:
		f.File, f.Line = at.File, at.Line
	}
	if f.Line == 0 {
		f.Detail = strings.TrimSpace(f.Detail + "\nTo see its file and line, build with -g. Clang also needs llvm-symbolizer on PATH.")
	}
	return &f
}

func hasLine(f result.Frame) bool { return f.Line > 0 }

// detail returns the report's lines, each with the place that its stack comes to.
func (r *report) detail() string {
	var lines []string
	for _, s := range r.sections[1:] {
		if r.Tool == ubsan && !strings.Contains(s.text, ": note: ") {
			continue
		}
		if at := s.culprit(); hasLine(at) && !at.System {
			s.text = strings.TrimSuffix(s.text, ":") + ": " + symbol.Bare(at.Func) + " at " + at.File + ":" + strconv.Itoa(at.Line)
		}
		lines = append(lines, s.text)
	}
	return strings.Join(lines, "\n")
}

// split parts the frames of the sanitizer and of the standard library from those
// that called them. Every std::vector leaks in the same function, so a signature
// or a rule that named that function would stand for all leaks.
func (s section) split() (runtime, callers []result.Frame) {
	n := slices.IndexFunc(s.stack, func(f result.Frame) bool { return !inRuntime(f) && !inStandardLibrary(f) })
	if n < 0 {
		n = slices.IndexFunc(s.stack, func(f result.Frame) bool { return !inRuntime(f) })
	}
	if n < 0 {
		n = len(s.stack)
	}
	return s.stack[:n:n], s.stack[n:]
}

// culprit returns the user's innermost frame that has a source line or, failing
// that, the innermost of all.
func (s section) culprit() result.Frame {
	_, callers := s.split()
	if at := finding.Culprit(callers); len(callers) == 0 || at.File != "" && !at.System {
		return at
	}
	return callers[0]
}

var writes = regexp.MustCompile(`(?i)\bwrite of size`)

func (s section) access() result.Access {
	if writes.MatchString(s.text) {
		return result.Access{Direction: "write", Frame: s.culprit()}
	}
	return result.Access{Direction: "read", Frame: s.culprit()}
}

func byPlace(a, b section) int {
	x, y := a.access(), b.access()
	return cmp.Or(strings.Compare(x.Func, y.Func), strings.Compare(x.File, y.File), x.Line-y.Line, strings.Compare(x.Direction, y.Direction))
}
