package memcheck

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// signature digests what stays the same about a bug from build to build. For
// one in a kernel, that leaves out who launched it.
func signature(f *result.Finding) string {
	parts := []string{f.Kind, f.Error, baseName(f.File)}
	switch {
	case f.Kind == kindRace:
		parts = append(parts, shortName(f.Kernel)) // XML has no more of it
	case f.Kernel != "":
		parts = append(parts, lastingFunc(f.Kernel), shortName(culprit(f.Device).Func))
	default:
		_, caller := firstNamed(f.Host)
		parts = append(parts, lastingFunc(caller.Func), lastingFunc(culprit(f.Host).Func))
		// A program's name may be no more than which test binary held the code.
		if isLibrary(f.Origin) || caller.Func == "" {
			parts = append(parts, lastingModule(f.Origin))
		}
	}
	if f.Kind == kindAPIError {
		parts = append(parts, f.API)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}

// firstNamed returns the innermost frame that has a function of its own, and its index or -1.
func firstNamed(stack []result.Frame) (int, result.Frame) {
	for i, f := range stack {
		if f.Func != "" && f.Func != "_start" && !strings.HasPrefix(f.Func, "__libc_") {
			return i, f
		}
	}
	return -1, result.Frame{}
}

func isLibrary(module string) bool { return moduleVersion.MatchString(module) }
