package filter

import (
	"index/suffixarray"
	"slices"
	"strings"
)

// scansBeforeIndexing is how many globs are tried on every test. Indexing the
// names costs about as much, and most runs have only a glob or two.
const scansBeforeIndexing = 8

// Index finds the tests that a glob matches without trying it on all of them, so
// that a thousand globs cost little more than a few.
type Index[T comparable] struct {
	tests []T
	names func(T) []string
	scans int
	text  *suffixarray.Index // of all the names, one test after another
	ends  []int              // of each test's part of the text
}

// NewIndex returns an index of tests, each of which goes by several names.
func NewIndex[T comparable](tests []T, names func(T) []string) *Index[T] {
	return &Index[T]{tests: tests, names: names}
}

// Glob returns, in their order, the tests with a name that the pattern matches.
func (x *Index[T]) Glob(pattern string) (matches []T) {
	for _, t := range x.candidates(pattern) {
		if matchAny([]string{pattern}, x.names(t)) {
			matches = append(matches, t)
		}
	}
	return matches
}

// candidates returns the tests whose names hold the rarest piece of the pattern's plain text.
func (x *Index[T]) candidates(pattern string) (tests []T) {
	pieces := strings.FieldsFunc(pattern, func(r rune) bool { return r == '*' || r == '?' })
	if len(pieces) == 0 {
		return x.tests
	}
	if x.scans++; x.scans <= scansBeforeIndexing {
		return x.tests
	}
	if x.text == nil {
		x.build()
	}
	var owners []int
	for _, offset := range x.rarest(pieces) {
		owner, _ := slices.BinarySearch(x.ends, offset+1)
		owners = append(owners, owner)
	}
	slices.Sort(owners)
	for _, owner := range slices.Compact(owners) {
		tests = append(tests, x.tests[owner])
	}
	return tests
}

// rarest returns the offsets of a piece that is about as rare in the text as any.
// It never lists all those of a common piece, such as a suite's name.
func (x *Index[T]) rarest(pieces []string) []int {
	for limit := 16; ; limit *= 4 {
		for _, piece := range pieces {
			if offsets := x.text.Lookup(asGlobSeesIt(piece), limit); len(offsets) < limit {
				return offsets
			}
		}
	}
}

func (x *Index[T]) build() {
	var text []byte
	for _, t := range x.tests {
		var kept []string // most names are parts of the longest, the id
		longestFirst := func(a, b string) int { return len(b) - len(a) }
		for _, name := range slices.SortedFunc(slices.Values(x.names(t)), longestFirst) {
			if !slices.ContainsFunc(kept, func(longer string) bool { return strings.Contains(longer, name) }) {
				kept, text = append(kept, name), append(text, asGlobSeesIt(name)...)
			}
		}
		x.ends = append(x.ends, len(text))
	}
	x.text = suffixarray.New(text)
}

// asGlobSeesIt replaces each byte that is not UTF-8, since [Glob] compares characters.
func asGlobSeesIt(s string) []byte { return []byte(string([]rune(s))) }
