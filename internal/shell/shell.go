// Package shell writes command lines that are safe to paste.
package shell

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

var plain = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Join returns one line that a shell reads back as exactly these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func quote(word string) string {
	switch {
	case plain.MatchString(word):
		return word
	case !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Control characters would not survive a terminal or an XML file.
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
