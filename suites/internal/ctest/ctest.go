// Package ctest is the adapter for CMake build folders.
//
// What ctest calls a test is an entry here, since it may hold many. An entry
// whose program belongs to a known framework is split into that program's cases.
// Any other runs whole, as one test. An entry's rules are those of its
// properties that change its verdict, such as WILL_FAIL.
package ctest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// The files by which a CMake build folder is known.
const (
	ctestFile      = "CTestTestfile.cmake"
	cmakeCacheFile = "CMakeCache.txt"
)

// Framework describes build folders whose entries are split into cases if their
// programs were built with one of the libraries.
func Framework(libraries []*framework.Framework) *framework.Framework {
	return &framework.Framework{
		Kind:      "ctest",
		Traits:    framework.Traits{BuildTree: true},
		Open:      func(s framework.Suite) (framework.Adapter, error) { return open(s, libraries) },
		Recognize: recognize,
	}
}

func recognize(path string) (bool, error) {
	switch {
	case framework.IsFile(filepath.Join(path, ctestFile)):
		return true, nil
	case framework.IsFile(filepath.Join(path, cmakeCacheFile)):
		return false, noCTestFile(path)
	}
	return false, nil
}

// tree is a CMake build folder.
type tree struct {
	framework.Suite
	folder    string
	libraries []*framework.Framework
}

func open(s framework.Suite, libraries []*framework.Framework) (framework.Adapter, error) {
	c := &tree{Suite: s, folder: resolve(s.Dir, s.Paths[0]), libraries: libraries}
	if !framework.IsFile(filepath.Join(c.folder, ctestFile)) {
		return nil, fmt.Errorf("%w: %w", framework.ErrUsage, noCTestFile(c.folder)) // ctest would list nothing, and exit with 0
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

func (c *tree) List(exec framework.Exec) (framework.Listing, error) {
	command, err := c.showOnly()
	if err != nil {
		return framework.Listing{}, err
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
		return framework.Choose(c.Suite, []framework.Case{framework.Unlisted(c.Name, exit, output, err)})
	}

	return framework.Choose(c.Suite, assemble(entries, c.splitAll(exec, entries)))
}

func (c *tree) readEntries(file string) ([]*entry, error) {
	data, err := framework.ReadBounded("ctest's listing", file, framework.MaxListing)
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
func (c *tree) showOnly() ([]string, error) {
	// The tree's own ctest is sure to understand its scripts.
	command := []string{c.cached("CMAKE_CTEST_COMMAND"), "--show-only=json-v1"}
	if !framework.IsFile(command[0]) {
		command[0] = "ctest"
	}
	// Given no configuration, ctest silently leaves out the entries that need one.
	configurations := cmakeList(c.cached("CMAKE_CONFIGURATION_TYPES"))
	switch chosen, _ := framework.Lookup(c.Env, "CMAKE_CONFIG_TYPE"); {
	case !strings.HasSuffix(c.cached("CMAKE_GENERATOR"), "Multi-Config"):
		return command, nil
	case slices.Contains(configurations, chosen):
		return append(command, "-C", chosen), nil
	}
	return nil, fmt.Errorf("%w: %s has several configurations; set CMAKE_CONFIG_TYPE to one of %q", framework.ErrUsage, c.folder, configurations)
}

// cached returns a variable from the cache of the tree that the folder is in.
func (c *tree) cached(name string) string {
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
