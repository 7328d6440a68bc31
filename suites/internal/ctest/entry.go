package ctest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// entry is one add_test.
type entry struct {
	name     string   // may repeat; needs.Entry does not
	command  []string // inside any wrappers; empty if ctest can't find the program
	wrapped  bool
	passedOn []string // the arguments that ctest would add to its command
	file     string
	line     int
	properties

	rules   rules
	needs   framework.Needs
	invalid error // in its properties

	supplies        map[string]supply // by type of resource
	hasResourceFile bool
	generator       *entry // the set-up that writes its resource file, if it requires one
}

// properties are an entry's, as far as cordon honours them.
type properties struct {
	Dir           string   `json:"WORKING_DIRECTORY"`
	Env           []string `json:"ENVIRONMENT"`
	EnvChanges    []string `json:"ENVIRONMENT_MODIFICATION"`
	RequiredFiles []string `json:"REQUIRED_FILES"`
	Labels        []string `json:"LABELS"`
	Disabled      bool     `json:"DISABLED"`

	WillFail bool     `json:"WILL_FAIL"`
	Pass     []string `json:"PASS_REGULAR_EXPRESSION"`
	Fail     []string `json:"FAIL_REGULAR_EXPRESSION"`
	Skip     []string `json:"SKIP_REGULAR_EXPRESSION"`
	SkipCode *int     `json:"SKIP_RETURN_CODE"`

	Timeout    *float64        `json:"TIMEOUT"`
	Processors int             `json:"PROCESSORS"`
	Serial     bool            `json:"RUN_SERIAL"`
	Locks      []string        `json:"RESOURCE_LOCK"`
	Groups     []resourceGroup `json:"RESOURCE_GROUPS"`
	Generates  string          `json:"GENERATED_RESOURCE_SPEC_FILE"`
	Depends    []string        `json:"DEPENDS"`
	SetsUp     []string        `json:"FIXTURES_SETUP"`
	CleansUp   []string        `json:"FIXTURES_CLEANUP"`
	Fixtures   []string        `json:"FIXTURES_REQUIRED"`
}

func (p *properties) isFixture() bool { return len(p.SetsUp)+len(p.CleansUp) > 0 }

// ctestInfo is what ctest --show-only=json-v1 prints.
type ctestInfo struct {
	Graph struct {
		Files []string
		Nodes []struct {
			File   uint
			Line   int
			Parent *uint
		}
	} `json:"backtraceGraph"`
	Tests []struct {
		Name       string
		Command    []string
		Backtrace  *uint
		Properties []struct {
			Name  string
			Value json.RawMessage
		}
	}
}

func parseEntries(data []byte, folder string) (entries []*entry, err error) {
	// The tree's scripts may have printed something first.
	if !bytes.HasPrefix(data, []byte("{\n")) {
		data = data[bytes.Index(data, []byte("\n{\n"))+1:]
	}
	var info ctestInfo
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(&info); err != nil {
		return nil, fmt.Errorf("read the JSON of ctest --show-only, which needs CMake 3.14 or later: %w", err)
	}
	for _, t := range info.Tests {
		e := &entry{name: t.Name, command: t.Command}
		values := map[string]json.RawMessage{}
		for _, p := range t.Properties {
			// Go would take a project's own "Timeout" for TIMEOUT.
			if p.Name == strings.ToUpper(p.Name) {
				values[p.Name] = p.Value
			}
		}
		object, _ := json.Marshal(values) // they were just decoded
		if err := json.Unmarshal(object, &e.properties); err != nil {
			return nil, fmt.Errorf("read the properties of %s: %w", t.Name, err)
		}
		e.Dir = framework.Resolve(folder, e.Dir)
		e.file, e.line = info.origin(t.Backtrace)
		e.rules, e.invalid = newRules(e.properties)
		entries = append(entries, e)
	}
	return entries, nil
}

// scriptExtensions are those of the scripts that entries commonly hand to an interpreter.
var scriptExtensions = []string{".sh", ".bash", ".py", ".cmake"}

// programs returns the files in the entry's command that are programs or
// scripts. Any other file may be one that the test itself writes.
func (e *entry) programs() (files []string) {
	for _, word := range e.command {
		if strings.HasPrefix(word, "-") {
			continue
		}
		file := framework.Resolve(e.Dir, word)
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, filepath.Ext(file))) {
			files = append(files, file)
		}
	}
	return files
}

// origin returns the outermost call that led to an add_test: the project's
// line, and not its helper function's.
func (info *ctestInfo) origin(node *uint) (file string, line int) {
	for range info.Graph.Nodes {
		if node == nil || *node >= uint(len(info.Graph.Nodes)) {
			break
		}
		n := info.Graph.Nodes[*node]
		if node = n.Parent; n.Line > 0 && n.File < uint(len(info.Graph.Files)) {
			file, line = info.Graph.Files[n.File], n.Line
		}
	}
	return file, line
}
