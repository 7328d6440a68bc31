package guard

import (
	"encoding/hex"
	"hash/fnv"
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
	// Aligned starts each allocation at a multiple of 512 bytes, as the driver
	// does, and not of 16. Up to 511 bytes after it can then be read unseen.
	Aligned bool
	// NoFill leaves shared memory as it is.
	NoFill bool
	// FillOnly, unless it is empty, fills shared memory only before these kernels.
	// The names are those of [Record.Filled].
	FillOnly []string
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
		{"CORDON_GUARD_ALIGNED", strconv.FormatBool(o.Aligned)},
		{"CORDON_GUARD_NO_FILL", strconv.FormatBool(o.NoFill)},
		{"CORDON_GUARD_FILL_ONLY", hashes(o.FillOnly)},
	} {
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, pair[0]+"=") })
		env = append(env, pair[0]+"="+pair[1])
	}
	return env
}

// hashes stand for kernels' names, which can be kilobytes long: a variable holds 128 KiB.
func hashes(kernels []string) string {
	var all []string
	for _, kernel := range kernels {
		hash := fnv.New64a()
		hash.Write([]byte(kernel))
		all = append(all, hex.EncodeToString(hash.Sum(nil)))
	}
	return strings.Join(all, ",")
}

// CannotWork is the error that says why there is no guard on this machine.
type CannotWork struct {
	Reason string // one line
	Detail string // the remedy or the compiler's output, or ""
}

func (e *CannotWork) Error() string {
	if e.Detail == "" {
		return e.Reason
	}
	return e.Reason + ": " + e.Detail
}

// SelfTestOptions are for a self-test: a program whose kernel writes one word past a
// buffer whose size is no multiple of 16. The write lands in padding, so the
// GPU logs no fault, and it is found even if the program skips the exit check.
var SelfTestOptions = Options{EachLaunch: true}

// CheckSelfTest returns a [*CannotWork], unless a self-test's record shows that the guard works.
func CheckSelfTest(r Record) error {
	switch {
	case slices.ContainsFunc(r.Trips, func(t Trip) bool { _, ok := t.(Damage); return ok }):
		return nil
	case !r.Loaded:
		return &CannotWork{Reason: "its library was not loaded"}
	case r.Guarded > 0:
		return &CannotWork{Reason: "it missed the self-test's planted overrun"}
	case r.Unguarded[Unsupported] > 0:
		return &CannotWork{Reason: "the GPU's driver has no virtual memory management"}
	case r.Unguarded[MemoryShort] > 0:
		return &CannotWork{Reason: "the GPU has no memory or address space to spare"}
	}
	return &CannotWork{Reason: "it saw no allocation"}
}
