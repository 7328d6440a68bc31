package filter

import (
	"fmt"
	"regexp"
	"strings"
)

// cmakeToken matches an escape, a set, or any one character.
var cmakeToken = regexp.MustCompile(`(?s)\\.|\[\^?\]?[^\]]*\]|.`)

// CMakeRegexp compiles CMake's dialect. There "." matches a newline, braces
// are literal, "\d" is a "d", and in a set a backslash is itself.
func CMakeRegexp(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile("(?s)" + cmakeToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case len(token) > 1 && token[0] == '\\':
			return regexp.QuoteMeta(token[1:])
		case len(token) > 1 && token[0] == '[':
			return cmakeSet(token[1 : len(token)-1])
		case token == "{", token == "}":
			return `\` + token
		case token == "(":
			return "(?:" // so that "(?" means nothing
		}
		return token
	}))
}

// cmakeSet translates what a set's brackets hold. Only a leading "^" and an
// inner "-" are special, and one range may begin where another ends.
func cmakeSet(inside string) string {
	set := "["
	if rest, negated := strings.CutPrefix(inside, "^"); negated {
		set, inside = "[^", rest
	}
	for members, i := []rune(inside), 0; i < len(members); i++ {
		if members[i] == '-' && i > 0 && i+1 < len(members) {
			set += fmt.Sprintf(`\x{%x}-`, members[i-1])
			i++
		}
		set += fmt.Sprintf(`\x{%x}`, members[i])
	}
	return set + "]"
}
