package framework

import (
	"bytes"
	"debug/elf"
	"io"
)

// A Fingerprint is what a framework leaves in a program: some of its text if it
// is linked in, the names of its functions if it is a shared library.
type Fingerprint struct {
	Major   int    // the framework's version, where that changes how it is driven
	Section string // of the ELF file
	Text    string
}

// Match returns the first of the fingerprints that a program has.
func Match(path string, fingerprints []Fingerprint) (Fingerprint, bool) {
	if !IsFile(path) {
		return Fingerprint{}, false
	}
	program, err := elf.Open(path)
	if err != nil {
		return Fingerprint{}, false
	}
	defer program.Close()
	if program.Section(".go.buildinfo") != nil {
		return Fingerprint{}, false // a tool that drives tests, as cordon does, holds their text too
	}
	for _, f := range fingerprints {
		if section := program.Section(f.Section); section != nil && holds(section.Open(), f.Text) {
			return f, true
		}
	}
	return Fingerprint{}, false
}

// HasLoader reports whether a file is a compiled program that names the dynamic
// loader to start it, as a library, an object file or a file of symbols does not.
func HasLoader(path string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	loader := program.Section(".interp")
	return loader != nil && loader.Type != elf.SHT_NOBITS
}

// holds searches r a piece at a time: CUDA programs run to gigabytes.
func holds(r io.Reader, text string) bool {
	buf := make([]byte, 256<<10)
	for kept := 0; ; kept = copy(buf, buf[len(buf)-len(text):]) {
		n, err := io.ReadFull(r, buf[kept:])
		if found := bytes.Contains(buf[:kept+n], []byte(text)); found || err != nil {
			return found
		}
	}
}
