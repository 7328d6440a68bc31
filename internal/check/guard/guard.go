package guard

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
)

// Options say how a test is guarded.
type Options struct {
	// EachLaunch waits for every kernel and checks all padding after it, so that
	// a trip names its kernel. It is slow, and no two kernels run at once.
	EachLaunch bool
}

// Environ returns a test's whole environment with the guard added. Records is
// the absolute path of an empty folder. A process that is forked from a guarded
// one, before either has used the GPU, may be given other records and options.
func Environ(env []string, library, records string, o Options) []string {
	// The guard comes last, so that the user's libraries see the program's own
	// calls, and a preloaded ASan stays first.
	preload := strings.FieldsFunc(check.Getenv(env, "LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	if !slices.Contains(preload, library) {
		preload = append(preload, library)
	}
	// An ASan that is linked in comes after every preloaded library, and objects
	// in case one of them replaces malloc. The guard doesn't.
	const anyOrder = "verify_asan_link_order=0"
	asan := check.Getenv(env, "ASAN_OPTIONS")
	if !strings.Contains(asan, anyOrder) {
		asan = strings.TrimSuffix(anyOrder+":"+asan, ":")
	}

	env = slices.Clone(env)
	for _, pair := range [][2]string{
		{"LD_PRELOAD", strings.Join(preload, ":")},
		{"ASAN_OPTIONS", asan},
		{"CORDON_GUARD_RECORDS", records},
		{"CORDON_GUARD_EACH_LAUNCH", strconv.FormatBool(o.EachLaunch)},
	} {
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, pair[0]+"=") })
		env = append(env, pair[0]+"="+pair[1])
	}
	return env
}

// SelfTestOptions are for a self-test: a program whose kernel writes one word past a
// buffer whose size is no multiple of 16. The write lands in padding, so the
// GPU logs no fault, and it is found even if the program skips the exit check.
var SelfTestOptions = Options{EachLaunch: true}

// CheckSelfTest says why the guard does not work, unless a self-test's record shows that it does.
func CheckSelfTest(r Record) error {
	switch {
	case !r.Loaded:
		return errors.New("its library was not loaded")
	case r.Guarded == 0 && len(r.Unguarded) > 0:
		return fmt.Errorf("it left the self-test's buffer unguarded: %v", r.Unguarded)
	case r.Guarded == 0:
		return errors.New("it saw no allocation")
	case !slices.ContainsFunc(r.Trips, func(t Trip) bool { _, ok := t.(Damage); return ok }):
		return errors.New("it missed the self-test's planted overrun")
	}
	return nil
}
