package ctest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// A build folder's custom file can name entries to ignore, and in these two
// variables commands to run before the first test and after the last.
const (
	customFile = "CTestCustom.cmake"
	preTest    = "CTEST_CUSTOM_PRE_TEST"
	postTest   = "CTEST_CUSTOM_POST_TEST"
)

// customScript reads the real custom file, and moves its commands into files.
const customScript = `include([==[%s]==])
foreach(variable ` + preTest + " " + postTest + `)
  file(WRITE "${CMAKE_CURRENT_LIST_DIR}/${variable}" "${${variable}}")
  unset(${variable})
endforeach()
`

// listingFolder returns where ctest is to list the entries. It runs the custom
// file's commands even when it only lists, so a tree that has such a file is
// listed as a subfolder of one that has none of them.
func (c *tree) listingFolder() (string, error) {
	custom := filepath.Join(c.folder, customFile)
	if !framework.IsFile(custom) {
		return c.folder, nil
	}
	return c.Scratch, cmp.Or(
		os.WriteFile(filepath.Join(c.Scratch, ctestFile), fmt.Appendf(nil, "subdirs([==[%s]==])\n", c.folder), 0o600),
		os.WriteFile(filepath.Join(c.Scratch, customFile), fmt.Appendf(nil, customScript, custom), 0o600),
	)
}

// withCustomCommands adds the custom file's commands, as the set-up and the
// clean-up of a fixture that every entry requires.
func (c *tree) withCustomCommands(entries []*entry) []*entry {
	fixture := []string{customFile}
	before, after := c.customEntries(preTest, properties{SetsUp: fixture}), c.customEntries(postTest, properties{CleansUp: fixture})
	if len(entries) == 0 || len(before)+len(after) == 0 {
		return entries
	}
	for _, e := range entries {
		e.Fixtures = append(e.Fixtures, customFile)
	}
	return slices.Concat(before, entries, after)
}

// customEntries returns an entry for each command in a variable, to run in order.
func (c *tree) customEntries(variable string, p properties) (entries []*entry) {
	commands, _ := os.ReadFile(filepath.Join(c.Scratch, variable)) // there is none without a custom file
	names := framework.Namer{}
	p.Dir = c.folder
	for _, command := range cmakeList(string(commands)) {
		e := &entry{name: names.Unique(variable), command: commandWords(command), file: filepath.Join(c.folder, customFile), properties: p}
		entries, p.Depends = append(entries, e), []string{e.name}
	}
	return entries
}

var (
	commandWord = regexp.MustCompile(`(?s)"((?:\\.|[^"\\])*)"?|'((?:\\.|[^'\\])*)'?|((?:\\.|[^\s\\])+)`)
	escaped     = regexp.MustCompile(`(?s)\\(.)`)
)

// commandWords splits a command as ctest does, which uses no shell: it knows only
// backslashes, and quotes around a whole word.
func commandWords(command string) (words []string) {
	for _, m := range commandWord.FindAllStringSubmatch(command, -1) {
		words = append(words, escaped.ReplaceAllString(m[1]+m[2]+m[3], "$1"))
	}
	return words
}
