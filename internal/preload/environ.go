package preload

import (
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
)

// Environ returns a test's whole environment with the library preloaded, and with
// the settings, each NAME=VALUE, of one of its parts. Each part may call it in turn.
func Environ(env []string, library string, settings ...string) []string {
	// Ours comes last, so that the user's libraries see the program's own calls, and
	// a preloaded ASan stays first.
	preload := strings.FieldsFunc(check.Getenv(env, "LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	if !slices.Contains(preload, library) {
		preload = append(preload, library)
	}
	// An ASan that is linked in comes after every preloaded library, and objects
	// in case one of them replaces malloc. Ours doesn't.
	const anyOrder = "verify_asan_link_order=0"
	asan := check.Getenv(env, "ASAN_OPTIONS")
	if !strings.Contains(asan, anyOrder) {
		asan = strings.TrimSuffix(anyOrder+":"+asan, ":")
	}

	env = slices.Clone(env)
	for _, pair := range append([]string{"LD_PRELOAD=" + strings.Join(preload, ":"), "ASAN_OPTIONS=" + asan}, settings...) {
		name, _, _ := strings.Cut(pair, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		env = append(env, pair)
	}
	return env
}
