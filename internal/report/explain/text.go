// Package explain holds the wording and grouping that all reports share, so
// that a failure reads the same on the console, in JUnit and in a browser.
package explain

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ianlancetaylor/demangle"

	"github.com/cordon-ci/cordon/internal/result"
)

// symbolBits bounds a demangled name at 2 KiB. Substitutions let a short
// symbol stand for megabytes, and nobody reads that far into a template.
const symbolBits = 11

var (
	// The terminal sequences that programs print: CSI (colour, cursor) and OSC (title, link).
	terminalCode = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)
	mangled      = regexp.MustCompile(`\b_Z\w+`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Plain returns any bytes as text that is valid in XML and inert on a terminal.
// Terminal sequences are dropped, and other control characters spelled out.
func Plain(s string) string {
	if strings.Contains(s, "\x1b") {
		s = terminalCode.ReplaceAllString(s, "")
	}
	return spell(lineEnds.Replace(s), "\n\t")
}

// Readable is Plain, with C++ symbols demangled and no blank lines at the end.
func Readable(s string) string {
	s = Plain(s)
	if strings.Contains(s, "_Z") {
		s = mangled.ReplaceAllStringFunc(s, func(symbol string) string {
			return demangle.Filter(symbol, demangle.NoRust, demangle.MaxLength(symbolBits))
		})
	}
	return strings.TrimRight(s, " \t\n")
}

// Name returns s as one line of such text. It drops nothing, so that names
// which differ only in a control character still look different.
func Name(s string) string {
	return spell(s, "")
}

// spell writes invalid bytes, and control characters not in keep, as Go does.
func spell(s, keep string) string {
	var b strings.Builder
	copied := 0
	for i, r := range s {
		_, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1 || r == 0xFFFE || r == 0xFFFF
		control := unicode.IsControl(r) && !strings.ContainsRune(keep, r) || r == '\u2028' || r == '\u2029'
		if invalid || control {
			b.WriteString(s[copied:i])
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[i:i+size]), `"`))
			copied = i + size
		}
	}
	if copied == 0 {
		return s
	}
	return b.String() + s[copied:]
}

// FirstLine returns the first line of s, made readable.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	line, _, _ = strings.Cut(Readable(line), "\n")
	return line
}

// Shorten cuts valid text to at most limit bytes, and marks the cut.
func Shorten(s string, limit int) string {
	const mark = "..."
	switch {
	case len(s) <= limit:
		return s
	case limit <= len(mark):
		return ""
	}
	return strings.ToValidUTF8(s[:limit-len(mark)], "") + mark
}

// Count returns "1 test" or "2 tests".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration states a time as pytest does: "19.21s", or "754.10s (12m34s)".
func Duration(s result.Seconds) string {
	if d := s.Duration(); d >= time.Minute {
		return fmt.Sprintf("%.2fs (%s)", s, d.Round(time.Second))
	}
	return fmt.Sprintf("%.2fs", s)
}

// Relative returns path from root if it lies under root, and otherwise as it is.
func Relative(root, path string) string {
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
