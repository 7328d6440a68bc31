package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
)

// Misspelt returns a warning for each variable that looks like a slip for an option's.
// Other names that begin with CORDON_ are left alone: scripts have their own.
func Misspelt(environ []string) (warnings []string) {
	const prefix = "CORDON_"
	options := Options()
	for _, pair := range environ {
		variable, _, _ := strings.Cut(pair, "=")
		typed, ours := strings.CutPrefix(variable, prefix)
		if !ours || slices.ContainsFunc(options, func(o Option) bool { return o.Variable() == variable }) {
			continue
		}
		isMeant := func(name string) bool { return filter.IsTypo(strings.ReplaceAll(typed, "_", "-"), name) }
		if i := slices.IndexFunc(options, func(o Option) bool { return isMeant(o.Name) || slices.ContainsFunc(o.Aliases, isMeant) }); i >= 0 {
			warnings = append(warnings, fmt.Sprintf("%s sets nothing; did you mean %s?", variable, options[i].Variable()))
		}
	}
	return warnings
}
