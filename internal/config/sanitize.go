package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

// Sanitize says which kernels the second plan checks. It is empty if there is none.
type Sanitize string

// SanitizeChanged is for the kernels that differ from the baseline's.
const SanitizeChanged Sanitize = "changed"

const sanitizeOff = "off"

var sanitizeChoices = []string{string(SanitizeChanged), "each", sanitizeOff}

// UnmarshalText implements [encoding.TextUnmarshaler], for one of the option's choices.
func (s *Sanitize) UnmarshalText(text []byte) error {
	if *s = Sanitize(text); *s == sanitizeOff {
		*s = ""
	}
	return nil
}

func (s Sanitize) String() string { return cmp.Or(string(s), sanitizeOff) }

// ownKernels returns the globs of the key "kernels". One with no folder matches a file's name anywhere.
func (f *File) ownKernels() (globs []string) {
	for _, glob := range f.Kernels {
		if strings.Contains(glob, "/") {
			glob, _ = filepath.Abs(f.Locate(glob))
		}
		globs = append(globs, glob)
	}
	return globs
}

func (f *File) checkKernels() error {
	for _, glob := range f.Kernels {
		if _, err := filepath.Match(glob, ""); err != nil || glob == "" {
			return fmt.Errorf("%s: kernels: %q is not a glob such as build/lib/*.so", f.Path, glob)
		}
	}
	return nil
}
