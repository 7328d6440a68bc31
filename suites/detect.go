package suites

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"
)

// fingerprints are what a framework leaves in a program: its help text if it
// is linked in, the names of its functions if it is a shared library.
var fingerprints = []struct{ kind, section, text string }{
	{GTest, ".dynstr", "_ZN7testing8internal23MakeAndRegisterTestInfo"},
	{GTest, ".rodata", "This program contains tests written using Google Test"},
}

// Detect tells what kind of suite a path is, without running it.
func Detect(path string) (string, error) {
	file, _, _ := strings.Cut(path, "::")
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", err
	case info.IsDir(), file != path, strings.HasSuffix(file, ".py"):
		return Pytest, nil
	}
	if kind := programKind(file); kind != "" {
		return kind, nil
	}
	return "", fmt.Errorf("%s is not a test program that cordon knows; to run it, give it a suite with a kind in cordon.yaml", path)
}

// programKind returns the framework that a program was built with, or "".
func programKind(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	program, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	for _, f := range fingerprints {
		if section := program.Section(f.section); section != nil && holds(section.Open(), f.text) {
			return f.kind
		}
	}
	return ""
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
