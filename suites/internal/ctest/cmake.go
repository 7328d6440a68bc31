package ctest

import (
	"cmp"
	"path/filepath"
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
