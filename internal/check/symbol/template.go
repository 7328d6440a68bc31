package symbol

import (
	"regexp"
	"strings"
)

var (
	lambdaNumber  = regexp.MustCompile(`\(instance (\d+)\)|#(\d+)`)
	qualifiedName = regexp.MustCompile(`\b[A-Za-z_]\w*(?:::\w+)*`)
	// notAName matches the words of C++ itself, and template parameters.
	notAName = regexp.MustCompile(`^(?:void|bool|char|short|int|long|float|double|(?:un)?signed|const|volatile|true|false|nullptr|lambda|operator|abi|cxx11|T\d+)$`)
	// tuning matches the names by which libraries fit a kernel to a model of GPU.
	tuning = regexp.MustCompile(`(?i)\b(?:policy|sm)_?\d+\w*$`)
)

// TemplateNames returns the types and functions that a function's template
// arguments name, in order and each once, as lasting names. Of
// "launch<For<ns::Pack, int>, 4>" they are "For" and "ns::Pack". The second
// lambda in ns::f gives "ns::f" and "lambda2".
//
// Built-in types and numbers are left out: a bug in a template is one bug at
// each element type and block size.
func TemplateNames(function string) (names []string) {
	_, arguments, _ := strings.Cut(unprefixed(function), "<")
	arguments = strings.ReplaceAll(arguments[:strings.LastIndexByte(arguments, '>')+1], Anonymous+"::", "")
	arguments = outsideParentheses(lambdaNumber.ReplaceAllString(arguments, " lambda$1$2 "))
	seen := map[string]bool{}
	for _, name := range qualifiedName.FindAllString(arguments, -1) {
		if name = LastingFunc(name); !seen[name] && !notAName.MatchString(name) && !tuning.MatchString(name) {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

// outsideParentheses blanks out casts and parameters.
func outsideParentheses(text string) string {
	depth := 0
	return strings.Map(func(c rune) rune {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth = max(0, depth-1)
		case depth == 0:
			return c
		}
		return ' '
	}, text)
}

var lambda = regexp.MustCompile(`^lambda\d+$`)

// IsLambda reports whether one of [TemplateNames] stands for a lambda, and so is
// in no mangled name.
func IsLambda(name string) bool { return lambda.MatchString(name) }
