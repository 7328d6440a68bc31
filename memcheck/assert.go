package memcheck

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// The sanitizer's report of a device assert has neither its text nor, mostly, its
// kernel. The driver prints those, among the program's own output.

// assertLine matches "FILE:LINE: FUNCTION: block: [0,0,0], thread: [1,0,0] Assertion `TEXT` failed."
var assertLine = regexp.MustCompile("(\\S+):(\\d+): (.+?): block: \\[[\\d,]+\\], thread: \\[[\\d,]+\\] Assertion `(.*)` failed")

// assertion is a device assert that failed.
type assertion struct {
	result.Frame
	text string
}

// firstAssertion returns the first one in a program's output, or nil.
func firstAssertion(output []byte) *assertion {
	for line := range bytes.Lines(output) {
		if !bytes.Contains(line, []byte("] Assertion `")) {
			continue
		}
		if m := assertLine.FindStringSubmatch(string(line)); m != nil {
			return &assertion{result.Frame{File: m[1], Line: int(number(m[2])), Func: m[3]}, clip.String(m[4], maxQuoted)}
		}
	}
	return nil
}

// describe completes the first finding of a failed assert. It killed the context,
// so any other is of another process. The finding keeps its signature.
func (a *assertion) describe(findings []result.Finding) {
	for i := range findings {
		f := &findings[i]
		if a == nil || f.Kind != kindAssert {
			continue
		}
		f.Assertion, f.Kernel = a.text, cmp.Or(f.Kernel, a.kernel(f.Host))
		if f.File == "" {
			f.File, f.Line = a.File, a.Line
			finding.Quote(f)
		}
		return
	}
}

// kernel returns the best name for the kernel that holds the assert. A lambda has
// no name of its own, and then the host function that made the launch must do.
func (a *assertion) kernel(host []result.Frame) string {
	name := symbol.Bare(symbol.WithoutParameters(strings.Split(a.Func, " [with ")[0]))
	_, launcher := finding.FirstNamed(host)
	nameless := strings.Contains(name, "operator()") || strings.Contains(name, "lambda")
	if nameless && launcher.Func != "" && !launcher.System || symbol.Short(launcher.Func) == name {
		return symbol.Bare(launcher.Func)
	}
	return name
}
