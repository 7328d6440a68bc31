package filter

import (
	"cmp"
	"slices"
	"strings"
)

// maxCompared bounds the quadratic cost of comparing two names.
const maxCompared = 200

// Nearest returns up to n of the names that typed may have been meant as, the
// likeliest first. A name that merely contains something like typed counts.
func Nearest(typed string, names []string, n int) []string {
	type scored struct {
		name        string
		part, whole int
	}
	want := fold(strings.Trim(typed, "*"))
	var all []scored
	for _, name := range names {
		have := fold(name)
		all = append(all, scored{name, distance(want, have, true), distance(want, have, false)})
	}
	slices.SortStableFunc(all, func(a, b scored) int {
		return cmp.Or(a.part-b.part, a.whole-b.whole)
	})
	var nearest []string
	for _, s := range all {
		if len(nearest) < n && !slices.Contains(nearest, s.name) {
			nearest = append(nearest, s.name)
		}
	}
	return nearest
}

// Resembles reports whether typed could be a slip for name: the shorter is part
// of the longer, but for one character in three.
func Resembles(typed, name string) bool {
	a, b := fold(typed), fold(name)
	if len(a) > len(b) {
		a, b = b, a
	}
	return distance(a, b, true) <= len(a)/3
}

func fold(s string) []rune {
	r := []rune(strings.ToLower(s))
	return r[max(0, len(r)-maxCompared):]
}

// distance counts the edits that turn a into b, or into any part of b.
func distance(a, b []rune, part bool) int {
	row := make([]int, len(b)+1)
	if !part {
		for j := range row {
			row[j] = j
		}
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	if part {
		return slices.Min(row)
	}
	return row[len(b)]
}
