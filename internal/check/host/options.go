package host

import (
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
)

// The variables that hold the sanitizers' options. Of two values for one option,
// the later holds.
const (
	asanOptions  = "ASAN_OPTIONS"
	lsanOptions  = "LSAN_OPTIONS"
	ubsanOptions = "UBSAN_OPTIONS"
	tsanOptions  = "TSAN_OPTIONS"
)

var anOption = regexp.MustCompile(`(\w+)=(?:'([^']*)'|"([^"]*)"|([^\s,:]*))`)

// option returns the value that holds for one of the options, or "".
func option(options, name string) (value string) {
	for _, m := range anOption.FindAllStringSubmatch(options, -1) {
		if m[1] == name {
			value = m[2] + m[3] + m[4]
		}
	}
	return value
}

// quote keeps a value whole. The options have two kinds of quote, and no escapes.
func quote(value string) string {
	if strings.Contains(value, `"`) {
		return `'` + value + `'`
	}
	return `"` + value + `"`
}

func setOptions(env []string, variable string, options ...string) []string {
	return append(env, variable+"="+strings.Trim(strings.Join(options, ":"), ":"))
}

// addOption gives an option a value that wins over the user's.
func addOption(env []string, variable, setting string) []string {
	return setOptions(env, variable, check.Getenv(env, variable), setting)
}
