// Package filter selects tests by name: gtest-style patterns for --filter,
// and pytest-style expressions for -k and -m.
package filter

import (
	"slices"
	"strings"
)

// Filter is a set of patterns in gtest's syntax, "a.*:b.*-a.slow*". A test is
// selected if some positive glob matches it (or there is none), and no
// negative glob of any pattern does. The zero Filter selects everything.
type Filter struct {
	patterns []pattern
}

type pattern struct {
	text               string
	positive, negative []string
}

// narrows reports whether p asks for some tests, and does not only leave some out.
func (p pattern) narrows() bool { return len(p.positive) > 0 || len(p.negative) == 0 && p.text != "" }

// New parses the patterns. Every string is a valid pattern.
func New(patterns ...string) Filter {
	var f Filter
	for _, text := range patterns {
		f.patterns = append(f.patterns, parse(text))
	}
	return f
}

// Match reports whether f selects the test that goes by these names.
func (f Filter) Match(names ...string) bool {
	wanted, narrowed, excluded := false, false, false
	for _, p := range f.patterns {
		if slices.Contains(names, p.text) {
			return true
		}
		narrowed = narrowed || p.narrows()
		wanted = wanted || matchAny(p.positive, names)
		excluded = excluded || matchAny(p.negative, names)
	}
	return (wanted || !narrowed) && !excluded
}

// parse splits text at each ":" and at its first "-". A "::" and anything in
// brackets is part of a name, as in pytest's ids.
func parse(text string) pattern {
	p := pattern{text: text}
	globs, start, depth := &p.positive, 0, 0
	cut := func(end int) {
		if end > start {
			*globs = append(*globs, text[start:end])
		}
		start = end + 1
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '[':
			depth++
		case c == ']' && depth > 0:
			depth--
		case depth > 0:
		case strings.HasPrefix(text[i:], "::"):
			i++
		case c == ':':
			cut(i)
		case c == '-' && globs == &p.positive:
			cut(i)
			globs = &p.negative
		}
	}
	cut(len(text))
	return p
}

func matchAny(globs, names []string) bool {
	for _, glob := range globs {
		for _, name := range names {
			if Glob(glob, name) {
				return true
			}
		}
	}
	return false
}

// Glob reports whether all of s matches the pattern, in which "*" is any text
// and "?" any one character. Nothing else is special, so names with brackets
// and slashes need no escaping.
func Glob(pattern, s string) bool {
	p, t := []rune(pattern), []rune(s)
	i, j, star, resume := 0, 0, -1, 0
	for j < len(t) {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == t[j]):
			i++
			j++
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}
