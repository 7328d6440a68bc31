package check

import (
	"slices"
	"strings"
)

// Getenv returns a variable's value in a test's environment, or "". Of several
// values for one name, the last holds.
func Getenv(env []string, name string) string {
	prefix := name + "="
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, prefix); ok {
			return value
		}
	}
	return ""
}
