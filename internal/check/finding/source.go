package finding

import (
	"bufio"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon-ci/cordon/internal/result"
)

// maxSource is larger than any source file but a generated one.
const maxSource = 4 << 20

// maxSourceLine is two lines of a terminal.
const maxSourceLine = 240

// sourceFile keeps a log from having just any file quoted in a published report.
var sourceFile = regexp.MustCompile(`(?i)\.(?:cuh?|[ch](?:c|h|pp|xx|\+\+)?|inl|in[ch]|[it]pp|tcc|py|pyx|f\d*|cuf|jl|rs|ptx)$`)

// Quote adds to a finding the user's line that led to it, and the text of both lines.
func Quote(f *result.Finding) {
	f.Source = sourceLine(f.File, f.Line)
	if f.Caller = caller(f); f.Caller != nil {
		f.Caller.Source = sourceLine(f.Caller.File, f.Caller.Line)
	}
}

// sourceLine returns the text of a line, or "" if it is not at hand.
func sourceLine(path string, line int) string {
	for n, text := range sourceLines(path) {
		if n == line {
			return text
		} else if n > line {
			break
		}
	}
	return ""
}

// SourceIsUnique reports whether a finding's line is the only one in its file
// that has its text.
func SourceIsUnique(f *result.Finding) bool {
	count := 0
	for _, text := range sourceLines(f.File) {
		if text == f.Source {
			count++
		}
	}
	return f.Source != "" && count == 1
}

// sourceLines yields a source file's lines, trimmed, with their numbers.
func sourceLines(path string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !sourceFile.MatchString(path) {
			return
		}
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		lines := bufio.NewScanner(transform.NewReader(io.LimitReader(file, maxSource), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
		for n := 1; lines.Scan(); n++ {
			text := strings.TrimSpace(lines.Text())
			if !yield(n, strings.ToValidUTF8(text[:min(len(text), maxSourceLine)], "")) {
				return
			}
		}
	}
}
