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

// Meant returns the name that typed is most likely a slip for, or "" if it is like none of them.
func Meant(typed string, names []string) string {
	alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !IsTypo(typed, name) && !sharesStem(typed, name) })
	if len(alike) == 0 {
		return ""
	}
	return slices.MinFunc(alike, func(a, b string) int {
		return distance(fold(typed), fold(a), false) - distance(fold(typed), fold(b), false)
	})
}

// IsTypo reports whether typed is name but for one character in four.
func IsTypo(typed, name string) bool {
	const shortest = 3 // any two shorter words are alike
	a, b := fold(typed), fold(name)
	return max(len(a), len(b)) >= shortest && distance(a, b, false) <= max(1, min(len(a), len(b))/4)
}

// sharesStem reports whether typed is a part of name, or one is the other with a new ending, as in retry and retries.
func sharesStem(typed, name string) bool {
	const shortest = 4
	a, b := strings.ToLower(typed), strings.ToLower(name)
	stem := max(min(len(a), len(b))-1, shortest)
	return len(a) >= shortest && len(b) >= shortest && (strings.Contains(b, a) || a[:stem] == b[:stem])
}

func fold(s string) []rune {
	r := []rune(strings.ToLower(s))
	return r[max(0, len(r)-maxCompared):]
}

// distance counts the edits that turn a into b, or into any part of b. To swap two neighbours is one edit.
func distance(a, b []rune, part bool) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	if !part {
		for j := range row {
			row[j] = j
		}
	}
	for i := range a {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, row[j]+1, last[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	if part {
		return slices.Min(row)
	}
	return row[len(b)]
}
