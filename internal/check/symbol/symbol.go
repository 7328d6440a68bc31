// Package symbol reads the names of functions and modules in a stack.
//
// Of "void ns::f<int>(int *)", the bare name is "ns::f" and the short name is
// "f". A lasting name is a pattern that leaves out what changes from one build
// or release to the next. A module is a program or a shared library.
package symbol

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Anonymous stands for a namespace that has no name.
const Anonymous = "(anonymous namespace)"

// maxDemangled is the binary logarithm of a bound on a demangled name, which
// can be exponentially longer than its mangled form.
const maxDemangled = 16

var (
	cloneOf     = regexp.MustCompile(`^\[clone .*?\)\] `)
	afterParams = regexp.MustCompile(`(?: const| volatile| &&?| \[clone [^\]]*\])+$`)
	unnamed     = regexp.MustCompile(`<unnamed>|\b_GLOBAL__N_\w+`)
	operator    = regexp.MustCompile(`^operator ?(?:\(\)|\[\]|<=>|<<=?|>>=?|->|[<>]=?|[-+*/%^&|~!=,]+)`)
)

// Demangle returns a kernel's whole name as its source has it, with nothing that its build made up.
func Demangle(name string) string {
	if m := staticPrefix.FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	return demangle.Filter(name, demangle.MaxLength(maxDemangled))
}

// WithoutParameters returns a function's demangled name up to its parameters:
// "void ns::f<int>".
func WithoutParameters(name string) string {
	name = demangle.Filter(name, demangle.MaxLength(maxDemangled))
	name = afterParams.ReplaceAllString(cloneOf.ReplaceAllString(name, ""), "")
	name = unnamed.ReplaceAllString(name, Anonymous)
	if !strings.HasSuffix(name, ")") {
		return name
	}
	depth := 0
	for i := len(name) - 1; i > 0; i-- {
		switch name[i] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 && strings.HasSuffix(strings.TrimSpace(name[:i]), "operator") {
			break
		} else if depth == 0 {
			return name[:i]
		}
	}
	return name
}

// staticPrefix is what nvcc puts before a static kernel's mangled name, under
// separate compilation. It names a temporary file, which each build has anew.
var staticPrefix = regexp.MustCompile(`^__nv_static_\d+_\w+?_(_Z\w+)$`)

// HasBuildPrefix reports whether a name was printed mangled, behind a prefix of nvcc's.
func HasBuildPrefix(name string) bool { return staticPrefix.MatchString(name) }

func unprefixed(name string) string {
	if m := staticPrefix.FindStringSubmatch(name); m != nil {
		return WithoutParameters(m[1])
	}
	return name
}

// Bare also drops the return type and the template arguments: "ns::f".
func Bare(name string) string {
	name = unprefixed(name)
	if !strings.ContainsAny(name, " <([") || name == "NVIDIA Internal" {
		return name
	}
	var bare []byte
	// Within other brackets, < and > may be comparisons.
	angles, brackets := 0, 0
	for i := 0; i < len(name); i++ {
		c, outside := name[i], angles == 0 && brackets == 0
		whole := ""
		if strings.HasPrefix(name[i:], Anonymous) {
			whole = Anonymous
		} else if strings.HasPrefix(name[i:], "operator") {
			whole = operator.FindString(name[i:])
		}
		switch {
		case whole != "":
			if outside {
				bare = append(bare, strings.Replace(whole, "operator ", "operator", 1)...)
			}
			i += len(whole) - 1
		case c == '(' || c == '[' || c == '{':
			if outside && c != '(' && strings.HasPrefix(name[i+1:], "lambda") {
				bare = append(bare, "lambda"...)
			}
			brackets++
		case c == ')' || c == ']' || c == '}':
			brackets = max(0, brackets-1)
		case c == '<' && brackets == 0:
			angles++
		case c == '>' && brackets == 0:
			angles = max(0, angles-1)
		case !outside:
		case strings.HasPrefix(name[i:], " const::"):
			i += len(" const") - 1
		case c == ' ' || c == '*' || c == '&':
			if i+1 < len(name) && name[i+1] != '<' {
				bare = bare[:0] // all that was the return type
			}
		default:
			bare = append(bare, c)
		}
	}
	return cmp.Or(string(bare), name)
}

// Short also drops the scope: "f". It is all that XML has of a device function.
func Short(name string) string {
	name = Bare(name)
	return name[strings.LastIndex(name, ":")+1:]
}

// BaseName is a path's last element, also in a log from Windows.
func BaseName(path string) string {
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

var identifier = regexp.MustCompile(`^[\w$]+$`)

// IsIdentifier reports whether name is one word of C++.
func IsIdentifier(name string) bool { return identifier.MatchString(name) }

// IsPlain reports whether a bare name is made of identifiers and Anonymous
// namespaces alone. Only then can its mangled form be told from it.
func IsPlain(name string) bool {
	for part := range strings.SplitSeq(name, "::") {
		if part != Anonymous && !IsIdentifier(part) {
			return false
		}
	}
	return true
}
