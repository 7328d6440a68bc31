package secret

import (
	"cmp"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "***"

// match is where a pattern is in a text. The secret is text[value:end].
type match struct{ start, value, end int }

// find returns the secrets in text, in order. Those that overlap are joined.
func find(patterns []pattern, text string) []match {
	if len(patterns) == 0 {
		return nil
	}
	var all []match
	ends, beginnings := cuts(text)
	for _, p := range patterns {
		for start := range indexes(text, p.text) {
			all = append(all, match{start, start + p.valueStart, start + len(p.text)})
		}
		if p.valueStart == 0 && len(p.text) > shortestPiece {
			all = append(all, findPieces(p.text, text, ends, beginnings)...)
		}
	}
	slices.SortFunc(all, func(a, b match) int { return cmp.Compare(a.value, b.value) })
	var joined []match
	for _, m := range all {
		if last := len(joined) - 1; last >= 0 && m.value < joined[last].end {
			joined[last].start, joined[last].end = min(joined[last].start, m.start), max(joined[last].end, m.end)
		} else {
			joined = append(joined, m)
		}
	}
	return joined
}

// indexes yields each place where piece is in text.
func indexes(text, piece string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := strings.Index(text[from:], piece)
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(piece)
		}
	}
}

// pytest shortens a long value to its ends, as in 'hf_abcdefghi...nopqrstuvwxyz',
// and may then shorten the line that has it.
const (
	ellipsis      = "..."
	shortestPiece = 8 // a shorter one may be there by chance
)

// cutFolder matches the folder of a test whose name pytest has cut to 30 characters, and numbered.
var cutFolder = regexp.MustCompile(`/(test\w{26})\d`)

// cuts returns where in a text a piece of a secret may end, and where one may begin.
func cuts(text string) (ends, beginnings []int) {
	for at := range indexes(text, ellipsis) {
		ends, beginnings = append(ends, at), append(beginnings, at+len(ellipsis))
	}
	for _, m := range cutFolder.FindAllStringSubmatchIndex(text, -1) {
		ends = append(ends, m[3])
	}
	return ends, beginnings
}

// findPieces returns the pieces of the secret that are next to a cut.
func findPieces(secret, text string, ends, beginnings []int) (pieces []match) {
	for _, end := range ends {
		start := end - shortestPiece + 1
		for start > 0 && strings.Contains(secret, text[start-1:end]) {
			start--
		}
		if end-start >= shortestPiece {
			pieces = append(pieces, match{start, start, end})
		}
	}
	for _, start := range beginnings {
		end := start + shortestPiece - 1
		for end < len(text) && strings.Contains(secret, text[start:end+1]) {
			end++
		}
		if end-start >= shortestPiece {
			pieces = append(pieces, match{start - len(ellipsis), start, end})
		}
	}
	return pieces
}

// Mask returns text with [Mark] in the place of each secret.
func (s *Set) Mask(text string) string { return mask(text, find(s.known(), text)) }

func mask(text string, matches []match) string {
	if len(matches) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, m := range matches {
		masked.WriteString(text[done:m.value])
		masked.WriteString(Mark)
		done = m.end
	}
	return masked.String() + text[done:]
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool {
	return len(text) >= shortestSecret && len(find(s.known(), text)) > 0
}

// Writer masks a stream, in which a secret may be spread over several writes.
type Writer struct {
	set  *Set
	w    io.Writer
	held string // the end of the stream so far, if a secret begins like that
}

// NewWriter returns a Writer that writes to w.
func (s *Set) NewWriter(w io.Writer) *Writer { return &Writer{set: s, w: w} }

func (w *Writer) Write(p []byte) (int, error) {
	patterns := w.set.known()
	if len(patterns) == 0 {
		return w.w.Write(p)
	}
	text := w.held + string(p)
	matches, ready := find(patterns, text), unfinished(patterns, text)
	for len(matches) > 0 && matches[len(matches)-1].end > ready {
		ready, matches = min(ready, matches[len(matches)-1].start), matches[:len(matches)-1]
	}
	w.held = text[ready:]
	return len(p), w.pass(mask(text[:ready], matches))
}

// unfinished returns where the first secret begins that text may have been cut in, or its length.
func unfinished(patterns []pattern, text string) int {
	first := len(text)
	for _, p := range patterns {
		for i := max(0, len(text)-len(p.text)+1); i < first; i++ {
			if strings.HasPrefix(p.text, text[i:]) {
				first = i
			}
		}
	}
	return first
}

// Flush writes what has been held back. Call it at the end of the stream.
func (w *Writer) Flush() error {
	text := w.held
	w.held = ""
	return w.pass(w.set.Mask(text))
}

func (w *Writer) pass(text string) (err error) {
	if text != "" {
		_, err = io.WriteString(w.w, text)
	}
	return err
}
