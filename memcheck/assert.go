package memcheck

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// The sanitizer's report of a device assert has neither its text nor, mostly, its
// kernel. The driver prints those, among the program's own output.

// assertLine matches "FILE:LINE: FUNCTION: block: [0,0,0], thread: [1,0,0] Assertion `TEXT` failed."
// A file's name has a letter and no colon, which tells it from a time or a tag before it.
var assertLine = regexp.MustCompile("([^\\s:]*[a-z][^\\s:]*):(\\d+): (.+?): block: \\[[\\d,]+\\], thread: \\[[\\d,]+\\] Assertion `(.*)` failed")

// assertion is a device assert that failed.
type assertion struct {
	result.Frame
	text string
}

// parseAssertion returns the assertion in a line of a program's output, or nil,
// and what precedes it there.
func parseAssertion(line []byte) (a *assertion, prefix []byte) {
	if !bytes.Contains(line, []byte("] Assertion `")) {
		return nil, nil
	}
	m := assertLine.FindStringSubmatch(string(line))
	if m == nil {
		return nil, nil
	}
	prefix, _, _ = bytes.Cut(line, []byte(m[0]))
	return &assertion{result.Frame{File: m[1], Line: int(number(m[2])), Func: m[3]}, clip.String(m[4], maxQuoted)}, prefix
}

// describeFirstAssert completes a test's first finding of a failed assert from its
// output. That killed the context, so any other is of another process.
func describeFirstAssert(findings []result.Finding, output string) {
	i := slices.IndexFunc(findings, func(f result.Finding) bool { return f.Kind == kindAssert })
	if i < 0 {
		return
	}
	for line := range bytes.Lines([]byte(output)) {
		if a, _ := parseAssertion(line); a != nil {
			a.describe(&findings[i])
			return
		}
	}
}

// nameAssertsByLauncher gives the host function that made the launch for the kernel of an
// assert whose text was lost. The finding keeps its signature.
func nameAssertsByLauncher(findings []result.Finding) {
	for i, f := range findings {
		if _, launcher := finding.FirstNamed(f.Host); f.Kind == kindAssert && f.Kernel == "" && !launcher.System {
			findings[i].Signature, findings[i].Kernel = cmp.Or(f.Signature, finding.Signature(&f)), symbol.Bare(launcher.Func)
		}
	}
}

// describe completes f, if it is of an assert and has no text yet.
// The finding keeps its signature, since another log of it may lack the output.
func (a *assertion) describe(f *result.Finding) {
	if a == nil || f == nil || f.Kind != kindAssert || f.Assertion != "" {
		return
	}
	f.Signature = cmp.Or(f.Signature, finding.Signature(f))
	f.Assertion, f.Kernel = a.text, cmp.Or(f.Kernel, a.kernel(f.Host))
	if f.File == "" && a.Line > 0 {
		f.File, f.Line = a.File, a.Line
		finding.Quote(f)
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
