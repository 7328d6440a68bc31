package suites

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A fingerprint is what a framework leaves in a program: some of its text if it
// is linked in, the names of its functions if it is a shared library.
type fingerprint struct {
	kind          string
	major         int // its version, where that changes how it is driven
	section, text string
}

// Catch2 comes first: a program that uses it may link gtest for gMock's sake.
var fingerprints = []fingerprint{
	{Catch2, 3, ".dynstr", "_ZN5Catch7AutoRegC1ENS_6Detail10unique_ptr"},
	{Catch2, 2, ".dynstr", "_ZN5Catch7AutoRegC1EPNS_12ITestInvoker"},
	{Catch2, 3, ".rodata", "\nCatch2 v\x00"}, // heads its help; an optimiser may break up the names of flags
	{Catch2, 2, ".rodata", "\nCatch v\x00"},
	{GTest, 0, ".dynstr", "_ZN7testing8internal23MakeAndRegisterTestInfo"},
	{GTest, 0, ".rodata", "This program contains tests written using Google Test"},
}

// Detect tells what kind of suite a path is, without running it.
func Detect(path string) (string, error) {
	file, _, _ := strings.Cut(path, "::")
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", err
	case isFile(filepath.Join(path, ctestFile)):
		return CTest, nil
	case isFile(filepath.Join(path, cmakeCacheFile)):
		return "", noCTestFile(path)
	case info.IsDir(), file != path, strings.HasSuffix(file, ".py"):
		return Pytest, nil
	}
	if kind := identify(file).kind; kind != "" {
		return kind, nil
	}
	return "", fmt.Errorf("%s is not a test program that cordon knows; to run it, give it a suite with a kind in cordon.yaml", path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// identify returns the fingerprint of the framework that a program was built
// with, or the zero one.
func identify(path string) fingerprint {
	if !isFile(path) {
		return fingerprint{}
	}
	program, err := elf.Open(path)
	if err != nil {
		return fingerprint{}
	}
	defer program.Close()
	if program.Section(".go.buildinfo") != nil {
		return fingerprint{} // a tool that drives tests, as cordon does, holds their text too
	}
	for _, f := range fingerprints {
		if section := program.Section(f.section); section != nil && holds(section.Open(), f.text) {
			return f
		}
	}
	return fingerprint{}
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
