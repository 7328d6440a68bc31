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

// Boundaries returns the variable by which cordon's library tells whose launches are whose,
// in a shared process. A line that the program flushes to its standard output, and that has one of the
// texts, ends what came before. The lines that [Batcher.Progress] knows as a start must be among them.
func Boundaries(texts ...string) string {
	return "CORDON_TEST_BOUNDARIES=" + strings.Join(texts, "\n") + "\n"
}
