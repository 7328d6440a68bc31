package guard

import (
	"encoding/hex"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/preload"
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
	return preload.Environ(env, library,
		"CORDON_GUARD_RECORDS="+records,
		"CORDON_GUARD_EACH_LAUNCH="+strconv.FormatBool(o.EachLaunch),
		"CORDON_GUARD_ALIGNED="+strconv.FormatBool(o.Aligned),
		"CORDON_GUARD_NO_FILL="+strconv.FormatBool(o.NoFill),
		"CORDON_GUARD_FILL_ONLY="+hashes(o.FillOnly),
	)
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

// SelfTestOptions are for a self-test: a program whose kernel writes one word past a
// buffer whose size is no multiple of 16. The write lands in padding, so the
// GPU logs no fault, and it is found even if the program skips the exit check.
var SelfTestOptions = Options{EachLaunch: true}

// whyUnproved says why a self-test's record does not show that the guard works, or "".
func whyUnproved(r Record) string {
	switch {
	case slices.ContainsFunc(r.Trips, func(t Trip) bool { _, ok := t.(Damage); return ok }):
		return ""
	case !r.Loaded:
		return "its library was not loaded"
	case r.Guarded > 0:
		return "it missed the self-test's planted overrun"
	case r.Unguarded[Unsupported] > 0:
		return "the driver has no virtual memory management"
	case r.Unguarded[MemoryShort] > 0:
		return "there is no memory or address space to spare"
	}
	return "it saw no allocation"
}
