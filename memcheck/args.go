package memcheck

import (
	"slices"
	"strings"
)

// lastOfEach drops an option that is given again later, with its value, since the
// sanitizer rejects one that it gets twice. Filters for kernels add up instead.
func lastOfEach(args []string) []string {
	var options [][]string // each with the words that follow it
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") || len(options) == 0 {
			options = append(options, nil)
		}
		options[len(options)-1] = append(options[len(options)-1], arg)
	}
	nameOf := func(option []string) string {
		name, _, _ := strings.Cut(option[0], "=")
		return name
	}
	var kept []string
	for i, option := range options {
		name := nameOf(option)
		again := slices.ContainsFunc(options[i+1:], func(later []string) bool { return nameOf(later) == name })
		if !again || strings.HasPrefix(name, "--kernel-") {
			kept = append(kept, option...)
		}
	}
	return kept
}
