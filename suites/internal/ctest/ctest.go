// Package ctest is the adapter for CMake build folders.
//
// What ctest calls a test is an entry here, since it may hold many. An entry
// whose program belongs to a known framework is split into that program's cases.
// Any other runs whole, as one test. An entry's rules are those of its
// properties that change its verdict, such as WILL_FAIL.
package ctest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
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

	// Set by List:
	lister    isolate.Command // prints the entries
	resources *resourceFile   // nil unless the user or the tree has named one
}

func open(s framework.Suite, libraries []*framework.Framework) (framework.Adapter, error) {
	c := &tree{Suite: s, folder: framework.Resolve(s.Dir, s.Paths[0]), libraries: libraries}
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

func (c *tree) List(exec framework.Exec) (framework.Listing, error) {
	command, err := c.showOnly()
	if err != nil {
		return framework.Listing{}, err
	}
	dir, err := c.listingFolder()
	if err != nil {
		return framework.Listing{}, err
	}
	c.lister = isolate.Command{Args: slices.Concat(command, c.Choice), Env: c.Env, Dir: dir}
	entries, ended, err := c.readEntries(exec)
	if err == nil {
		entries = c.withCustomCommands(entries)
		err = link(entries)
	}
	if err != nil {
		return framework.Choose(c.Suite, []framework.Case{framework.Unlisted(c.Name, ended.Exit, ended.Output, err)})
	}
	if c.resources, err = c.fixedResources(entries); err != nil {
		return framework.Listing{}, fmt.Errorf("%w: %w", framework.ErrUsage, err)
	}

	parts := c.splitAll(exec, entries)
	listing, err := framework.Choose(c.Suite, assemble(entries, parts))
	for _, p := range parts {
		listing.Unwritten = append(listing.Unwritten, p.reports...)
	}
	listing.Timeout = c.defaultTimeout()
	return listing, err
}

// readEntries asks ctest for the entries.
func (c *tree) readEntries(exec framework.Exec) (entries []*entry, ended framework.ProcessResult, err error) {
	// The JSON goes to a file: it can be huge, and the tree's scripts may warn.
	scratch, err := os.MkdirTemp(c.Scratch, "entries")
	if err != nil {
		return nil, ended, err
	}
	defer os.RemoveAll(scratch)
	file, command := filepath.Join(scratch, "ctest.json"), c.lister
	command.Args = slices.Concat([]string{"/bin/sh", "-c", `exec "$@" >"$0"`, file}, command.Args)
	if ended.Exit, ended.Output, err = exec(command); err != nil || !ended.Exit.OK() {
		return nil, ended, cmp.Or(err, errors.New(ended.Exit.String()))
	}
	data, err := framework.ReadBounded("ctest's listing", file, framework.MaxListing)
	if err != nil {
		return nil, ended, err
	}
	entries, err = parseEntries(data, c.folder)
	for _, e := range entries {
		e.passedOn = c.EntryArgs
	}
	return entries, ended, err
}

// showOnly returns the command that lists the entries.
func (c *tree) showOnly() ([]string, error) {
	// The tree's own ctest is sure to understand its scripts.
	command := []string{c.cached("CMAKE_CTEST_COMMAND"), "--show-only=json-v1"}
	if !framework.IsFile(command[0]) {
		command[0] = "ctest"
	}
	chosen, _ := framework.Lookup(c.Env, "CMAKE_CONFIG_TYPE")
	if strings.HasSuffix(c.cached("CMAKE_GENERATOR"), "Multi-Config") {
		// Given none of these, ctest silently leaves out the entries that need one.
		configurations := cmakeList(c.cached("CMAKE_CONFIGURATION_TYPES"))
		if !slices.ContainsFunc(configurations, func(name string) bool { return strings.EqualFold(name, chosen) }) {
			return nil, fmt.Errorf("%w: %s has several configurations; choose one of %q with -C or CMAKE_CONFIG_TYPE", framework.ErrUsage, c.folder, configurations)
		}
	}
	if chosen != "" {
		command = append(command, "-C", chosen)
	}
	return command, nil
}

// cmakesTimeout is what include(CTest) writes for a project that sets no limit.
const cmakesTimeout = 1500

// defaultTimeout returns the project's DART_TESTING_TIMEOUT, or 0.
func (c *tree) defaultTimeout() time.Duration {
	settings, err := os.ReadFile(filepath.Join(c.folder, "CTestConfiguration.ini"))
	if err != nil {
		settings, _ = os.ReadFile(filepath.Join(c.folder, "DartConfiguration.tcl"))
	}
	seconds, _ := strconv.Atoi(string(submatch(`(?m)^TimeOut: *(\d+)`, settings)))
	if seconds == cmakesTimeout {
		return 0
	}
	return result.Seconds(seconds).Duration()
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
