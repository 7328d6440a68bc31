package ctest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// resourceFile says which resources a machine has, for RESOURCE_GROUPS to ask for.
type resourceFile struct {
	path  string
	units map[string][]unit // by type
}

// unit is one of the resources of a type.
type unit struct {
	ID    string
	Slots *int
}

// slots returns those of each unit of a type.
func (f *resourceFile) slots(resource string) (slots []int) {
	for _, u := range f.units[resource] {
		slots = append(slots, *cmp.Or(u.Slots, new(1)))
	}
	return slots
}

func readResourceFile(path string) (*resourceFile, error) {
	var file struct {
		Version struct{ Major, Minor int }
		Local   []map[string][]unit
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the resource file: %w", err)
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file); err != nil {
		return nil, fmt.Errorf("read the resource file %s: %w", path, err)
	}
	if file.Version.Major != 1 || file.Version.Minor != 0 || len(file.Local) > 1 {
		return nil, fmt.Errorf(`the resource file %s must have the version 1.0, and one object in "local"`, path)
	}
	f := &resourceFile{path: path}
	if len(file.Local) > 0 {
		f.units = file.Local[0]
	}
	return f, nil
}

// fixedResources reads the resource file that the user or the tree has named. It returns
// nil if there is none.
func (c *tree) fixedResources(entries []*entry) (*resourceFile, error) {
	script, _ := os.ReadFile(filepath.Join(c.folder, ctestFile))
	path := cmp.Or(c.ResourceFile, string(submatch(`(?m)^set\(CTEST_RESOURCE_SPEC_FILE "([^$"]+)"\)`, script)))
	if path == "" {
		return nil, nil
	}
	if i := slices.IndexFunc(entries, func(e *entry) bool { return e.Generates != "" }); i >= 0 {
		return nil, fmt.Errorf("the entry %s generates a resource file, so %s can't be used", entries[i].name, path)
	}
	return readResourceFile(framework.Resolve(c.folder, path))
}

// generatesResources reports whether the entry is a set-up that only writes a resource
// file. ctest tells of that property from version 4.0, so rapids-cmake's is known by name too.
func (e *entry) generatesResources() bool {
	return e.Generates != "" || slices.Equal(e.SetsUp, []string{"resource_spec"})
}
