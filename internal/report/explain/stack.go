package explain

import (
	"cmp"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// maxFunction is the longest name that is shown with its template arguments. Those
// of PyTorch and Thrust run to thousands of characters.
const maxFunction = 120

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

// ShortStack returns the frames that a reader wants first: the user's own, and the
// innermost of any installed package, with long template arguments folded.
func ShortStack(frames []result.Frame) []result.Frame {
	var short []result.Frame
	for _, f := range frames {
		if f.System || f.IsInstalled() && len(short) > 0 {
			continue
		}
		if bare := symbol.Bare(f.Func); len(f.Func) > maxFunction && bare != f.Func {
			f.Func = bare + "<...>"
		}
		short = append(short, f)
	}
	return short
}

func (t *Text) stack(side string, frames []result.Frame, all bool) {
	if len(frames) == 0 {
		return
	}
	const indent = "      "
	t.add(Faint, "    ", side+" stack:")
	shown := frames
	if !all {
		shown = ShortStack(frames)
	}
	if len(shown) == 0 {
		shown = frames[:1]
	}
	for _, f := range shown {
		t.add(Normal, indent, Frame(f))
	}
	if hidden := len(frames) - len(shown); hidden > 0 {
		t.add(Faint, indent, "("+Count(hidden, "system frame")+" hidden)")
	}
}
