package framework

import (
	"slices"
	"strings"
)

// Lookup returns the last value of name in a list of name=value pairs, such as
// an environment or a program's flags.
func Lookup(env []string, name string) (value string, set bool) {
	for _, pair := range slices.Backward(env) {
		if value, set = strings.CutPrefix(pair, name+"="); set {
			return value, true
		}
	}
	return "", false
}

// Without deletes name from a list of name=value pairs, in place.
func Without(env []string, name string) []string {
	return slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}
