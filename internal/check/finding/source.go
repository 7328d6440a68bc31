package finding

import (
	"bufio"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSource is larger than any source file but a generated one.
const maxSource = 4 << 20

// maxSourceLine is two lines of a terminal.
const maxSourceLine = 240

// sourceFile keeps a log from having just any file quoted in a published report.
var sourceFile = regexp.MustCompile(`(?i)\.(?:cuh?|[ch](?:c|h|pp|xx|\+\+)?|inl|in[ch]|[it]pp|tcc|py|pyx|f\d*|cuf|jl|rs|ptx)$`)

// sourceLine returns the text of a line, or "" if it is not at hand.
func sourceLine(path string, line int) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !sourceFile.MatchString(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(io.LimitReader(file, maxSource), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for n := 1; n <= line && lines.Scan(); n++ {
		if n == line {
			text := strings.TrimSpace(lines.Text())
			return strings.ToValidUTF8(text[:min(len(text), maxSourceLine)], "")
		}
	}
	return ""
}
