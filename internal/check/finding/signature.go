package finding

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// Signature digests what stays the same about a bug from build to build. For
// one in a kernel, that leaves out who launched it.
func Signature(f *result.Finding) string {
	parts := []string{f.Kind, f.Error, symbol.BaseName(f.File)}
	kernel := lastingName(f, f.Kernel)
	switch {
	case f.Kind == Race && !strings.Contains(kernel, "::operator"):
		parts = append(parts, lastingName(f, symbol.Short(f.Kernel))) // XML has no more of it
	case f.Kernel != "":
		parts = append(parts, kernel, lastingName(f, symbol.Short(Culprit(f.Device).Func)))
	default:
		_, caller := FirstNamed(f.Host)
		parts = append(parts, symbol.LastingFunc(caller.Func), symbol.LastingFunc(Culprit(f.Host).Func))
		// A program's name may be no more than which test binary held the code.
		if symbol.IsLibrary(f.Origin) || caller.Func == "" {
			parts = append(parts, symbol.LastingModule(f.Origin))
		}
	}
	if f.Kind == APIError {
		parts = append(parts, f.API)
	}
	parts = append(parts, TemplateNames(f)...)
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
