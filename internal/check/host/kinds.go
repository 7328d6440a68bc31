package host

import (
	"regexp"
	"slices"
)

// The kinds that no pattern gives.
const (
	kindLeak         = "direct-leak"
	kindIndirectLeak = "indirect-leak"
	kindRace         = "data-race"

	otherMemoryError = "memory-error"
	otherThreadError = "thread-error"
	otherUndefined   = "undefined-behavior"
)

// kind is a sort of bug, and the start of the sanitizer's words for it.
type kind struct {
	name  string
	words *regexp.Regexp
}

// worded returns a kind whose report starts with its name, or with this pattern.
func worded(name string, pattern ...string) kind {
	return kind{name, regexp.MustCompile(`^(?:` + append(pattern, name)[0] + `)`)}
}

// errorKinds are those of ASan and TSan. Any sanitizer may report a signal.
var errorKinds = []kind{
	worded("heap-buffer-overflow"),
	worded("stack-buffer-overflow", `(?:dynamic-)?stack-buffer-(?:over|under)flow`),
	worded("global-buffer-overflow"),
	worded("container-overflow"),
	worded("heap-use-after-free"),
	worded("stack-use-after-return"),
	worded("stack-use-after-scope"),
	worded("use-after-poison"),
	worded("initialization-order-fiasco"),
	worded("odr-violation"),
	worded("double-free", `attempting double-free`),
	worded("bad-free", `attempting free on`),
	worded("alloc-dealloc-mismatch", `alloc-dealloc-mismatch|new-delete-type-mismatch`),
	worded("param-overlap", `\w+-param-overlap`),
	worded("bad-allocation", `requested allocation size|allocator is out of memory|out of memory|\w+ parameters overflow|invalid (?:allocation )?alignment`),
	worded("deadly-signal", `(?:SEGV|BUS|FPE|ILL|ABRT|TRAP|stack-overflow) on `),
	worded(kindRace, `data race|race on`),
	worded("lock-order-inversion"),
	worded("mutex-misuse", `.*\bmutex\b`),
	worded("thread-leak", `thread leak`),
	worded("signal-unsafe", `signal-unsafe call|signal handler spoils errno`),
}

// undefinedKinds are UBSan's, named after the compiler's checks.
var undefinedKinds = []kind{
	worded("integer-overflow", `(?:un)?signed integer overflow|negation of \S+ cannot|division of \S+ by -1`),
	worded("divide-by-zero", `division by zero$`),
	worded("invalid-shift", `shift exponent -?\d|left shift of (?:negative value )?-?\d`),
	worded("out-of-bounds-index", `index -?\d+ out of bounds for type`),
	worded("null-pointer", `.* null pointer of type |null pointer (?:passed as argument|returned from function)`),
	worded("misaligned-pointer", `.* misaligned address 0x|assumption of \d+ byte alignment`),
	worded("object-size", `.* with insufficient space for an object`),
	worded("pointer-overflow", `pointer index expression with base|applying (?:non-)?zero offset|\w+ of unsigned offset`),
	worded("invalid-value", `load of value \S+, which is not a valid value`),
	worded("float-cast-overflow", `.* is outside the range of representable values`),
	worded("implicit-conversion", `implicit conversion from type`),
	worded("wrong-dynamic-type", `.* which does not point to an object of type|call to function .* through pointer to incorrect`),
	worded("unreachable", `execution reached (?:an unreachable|the end of a value-returning)`),
}

// kindOf returns the kind that the words tell of, or "".
func kindOf(kinds []kind, words string) string {
	for _, k := range kinds {
		if k.words.MatchString(words) {
			return k.name
		}
	}
	return ""
}

func kindNames() (names []string) {
	for _, k := range slices.Concat(errorKinds, undefinedKinds) {
		names = append(names, k.name)
	}
	return append(names, kindLeak, kindIndirectLeak, otherMemoryError, otherThreadError, otherUndefined)
}
