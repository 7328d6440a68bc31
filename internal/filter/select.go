package filter

import (
	"maps"
	"slices"
	"strings"
)

// Selection is what some patterns select among the tests of an [Index].
type Selection[T comparable] struct {
	Tests map[T]bool
	// Idle are the patterns that ask for tests, and match none.
	Idle []string
	// Doubtful are those whose "-" seems to be part of a name: it leaves out no
	// test, and would match one as a plain hyphen. They were read in both ways.
	Doubtful []string
}

// Select applies patterns as a [Filter] does, except that one which is a key of
// named means just those tests, whatever wildcards and separators it seems to hold.
func (x *Index[T]) Select(patterns []string, named map[string][]T) Selection[T] {
	s := Selection[T]{Tests: map[T]bool{}}
	var parsed []pattern
	var exact []T
	narrowed, idle := false, map[string]bool{}
	for _, text := range patterns {
		if named[text] != nil {
			exact, narrowed = append(exact, named[text]...), true
			continue
		}
		p := parse(text)
		if parsed = append(parsed, p); p.narrows() {
			narrowed, idle[text] = true, enter(s.Tests, x.globs(p.positive)) == 0
		}
	}
	if !narrowed {
		enter(s.Tests, x.tests)
	}
	excluded, widened := map[T]bool{}, map[T]bool{}
	for _, p := range parsed {
		leftOut := x.globs(p.negative)
		leavesOut := slices.ContainsFunc(leftOut, func(t T) bool { return s.Tests[t] })
		if len(p.positive) > 0 && len(p.negative) > 0 && !leavesOut {
			hyphenated := parse(strings.ReplaceAll(p.text, "-", "?"))
			if enter(widened, x.globs(hyphenated.positive)) > 0 {
				s.Doubtful = append(s.Doubtful, p.text)
				continue
			}
		}
		if enter(excluded, leftOut); idle[p.text] {
			s.Idle = append(s.Idle, p.text)
		}
	}
	maps.Copy(s.Tests, widened)
	maps.DeleteFunc(s.Tests, func(t T, _ bool) bool { return excluded[t] })
	enter(s.Tests, exact)
	return s
}

func (x *Index[T]) globs(patterns []string) (matches []T) {
	for _, pattern := range patterns {
		matches = append(matches, x.Glob(pattern)...)
	}
	return matches
}

// enter adds tests to a set, and returns how many it was given.
func enter[T comparable](set map[T]bool, tests []T) int {
	for _, t := range tests {
		set[t] = true
	}
	return len(tests)
}
