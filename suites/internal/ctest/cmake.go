package ctest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// cmakeScript returns the file name and variables of "cmake -D... -P script",
// or "" for any other command.
func cmakeScript(command []string) (script string, vars map[string]string) {
	if len(command) == 0 || !strings.HasPrefix(filepath.Base(command[0]), "cmake") {
		return "", nil
	}
	vars = map[string]string{}
	for args := command[1:]; len(args) > 0; args = args[1:] {
		flag, value := args[0][:min(2, len(args[0]))], args[0][min(2, len(args[0])):]
		if value == "" && len(args) > 1 {
			value, args = args[1], args[1:]
		}
		switch value = strings.TrimPrefix(value, "="); {
		case flag == "-D":
			name, value, _ := strings.Cut(value, "=")
			name, _, _ = strings.Cut(name, ":") // its type
			vars[name] = cmakeValue(value)
		case flag == "-P" && len(args) == 1:
			return filepath.Base(value), vars
		default:
			return "", nil
		}
	}
	return "", nil
}

// cmakeValue returns what -D sets a variable to. Blanks at its end are dropped,
// and then single quotes around it.
func cmakeValue(text string) string {
	value := cmp.Or(strings.TrimRight(text, " \t\r"), text)
	if len(value) > 1 && value[0] == '\'' && value[len(value)-1] == '\'' {
		return value[1 : len(value)-1]
	}
	return value
}

// cmakeList expands an unquoted variable into arguments: it is split at each
// ";" that is neither escaped nor in brackets, and empty elements vanish.
func cmakeList(text string) (list []string) {
	start, depth := 0, 0
	cut := func(end int) {
		if end > start {
			list = append(list, strings.ReplaceAll(text[start:end], `\;`, ";"))
		}
		start = end + 1
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ';' && depth == 0 && !strings.HasSuffix(text[:i], `\`):
			cut(i)
		}
	}
	cut(len(text))
	return list
}

// cmakeToken matches an escape, a set, or any one character.
var cmakeToken = regexp.MustCompile(`(?s)\\.|\[\^?\]?[^\]]*\]|.`)

// cmakeRegexp compiles CMake's dialect. There "." matches a newline, braces
// are literal, "\d" is a "d", and in a set a backslash is itself.
func cmakeRegexp(pattern string) (*regexp.Regexp, error) {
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
