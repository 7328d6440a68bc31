package kernel

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// Matching returns the kernels whose name any of the globs matches, with or without its scope,
// template arguments and parameters. Brackets in a glob stand for themselves.
func Matching(kernels []result.Kernel, globs ...string) []result.Kernel {
	var choices []string
	for _, glob := range globs {
		choices = append(choices, wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?"))))
	}
	pattern := regexp.MustCompile("^(?:" + strings.Join(choices, "|") + ")$")
	return slices.DeleteFunc(slices.Clone(kernels), func(k result.Kernel) bool {
		instance := strings.TrimPrefix(symbol.WithoutParameters(k.Name), "void ")
		return !slices.ContainsFunc([]string{k.Name, instance, k.Template, symbol.Short(k.Template)}, pattern.MatchString)
	})
}
