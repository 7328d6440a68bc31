package suites

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
)

// The files by which a CMake build folder is known.
const (
	ctestFile      = "CTestTestfile.cmake"
	cmakeCacheFile = "CMakeCache.txt"
)

// ctest is a CMake build folder. What ctest calls a test is an entry here,
// since it may hold many.
type ctest struct {
	Suite
	folder string
}

func openCTest(s Suite) (Adapter, error) {
	c := &ctest{Suite: s, folder: resolve(s.Dir, s.Paths[0])}
	if !isFile(filepath.Join(c.folder, ctestFile)) {
		return nil, fmt.Errorf("%w: %w", ErrUsage, noCTestFile(c.folder)) // ctest would list nothing, and exit with 0
	}
	return c, nil
}

func noCTestFile(folder string) error {
	remedy := "name a CMake build folder that was configured with its tests on"
	if below, _ := filepath.Glob(filepath.Join(folder, "*", ctestFile)); len(below) > 0 {
		remedy = "try " + filepath.Dir(below[0])
	}
	return fmt.Errorf("%s has no %s; %s", folder, ctestFile, remedy)
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (c *ctest) List(exec Exec) (Listing, error) {
	command, err := c.showOnly()
	if err != nil {
		return Listing{}, err
	}
	// The JSON goes to a file: it can be huge, and the tree's scripts may warn.
	file := filepath.Join(c.Scratch, "ctest.json")
	command = slices.Concat([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, file}, command)
	exit, output, err := exec(isolate.Command{Args: command, Env: c.Env, Dir: c.folder})
	var entries []*entry
	if err == nil && exit.OK() {
		entries, err = c.readEntries(file)
	}
	if err != nil || !exit.OK() {
		return c.choose([]Case{unlisted(c.Name, exit, output, err)})
	}

	return c.choose(assemble(entries, splitAll(c.Suite, exec, entries)))
}

func (c *ctest) readEntries(file string) ([]*entry, error) {
	data, err := readBounded("ctest's listing", file, maxListing)
	if err != nil {
		return nil, err
	}
	entries, err := parseEntries(data, c.folder)
	if err != nil {
		return nil, err
	}
	return entries, link(entries, c.gpuSlots())
}

// showOnly returns the command that lists the entries.
func (c *ctest) showOnly() ([]string, error) {
	// The tree's own ctest is sure to understand its scripts.
	command := []string{c.cached("CMAKE_CTEST_COMMAND"), "--show-only=json-v1"}
	if !isFile(command[0]) {
		command[0] = "ctest"
	}
	// Given no configuration, ctest silently leaves out the entries that need one.
	configurations := cmakeList(c.cached("CMAKE_CONFIGURATION_TYPES"))
	switch chosen, _ := lookup(c.Env, "CMAKE_CONFIG_TYPE"); {
	case !strings.HasSuffix(c.cached("CMAKE_GENERATOR"), "Multi-Config"):
		return command, nil
	case slices.Contains(configurations, chosen):
		return append(command, "-C", chosen), nil
	}
	return nil, fmt.Errorf("%w: %s has several configurations; set CMAKE_CONFIG_TYPE to one of %q", ErrUsage, c.folder, configurations)
}

// cached returns a variable from the cache of the tree that the folder is in.
func (c *ctest) cached(name string) string {
	for dir := c.folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if cache, err := os.ReadFile(filepath.Join(dir, cmakeCacheFile)); err == nil {
			return string(submatch(`(?m)^`+name+`:\w+=(.*?)\r?$`, cache))
		}
	}
	return ""
}

// submatch returns what the pattern's one group first matches in text, or nil.
func submatch(pattern string, text []byte) []byte {
	if m := regexp.MustCompile(pattern).FindSubmatch(text); m != nil {
		return m[1]
	}
	return nil
}
