package preset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// project is all the presets of a source folder.
type project struct {
	source            string
	getenv            func(string) string
	files             []string // those that have been read
	configures, tests presets
}

// presets are those of one kind, by name.
type presets map[string]*written

// written is a preset as its file has it.
type written struct {
	file   string
	values object
}

type object = map[string]any

func readProject(source string, getenv func(string) string) (*project, error) {
	p := &project{source: source, getenv: getenv, configures: presets{}, tests: presets{}}
	for _, name := range []string{"CMakePresets.json", "CMakeUserPresets.json"} {
		file := filepath.Join(source, name)
		if _, err := os.Stat(file); err != nil {
			continue
		}
		if err := p.read(file); err != nil {
			return nil, err
		}
	}
	if p.files == nil {
		return nil, fmt.Errorf("%s has no CMakePresets.json; run cordon where you would run ctest --preset", source)
	}
	return p, nil
}

// newestVersion is the last version of the files' format that this package was read
// against. A later one may have a field that decides which tests pass.
const newestVersion = 12

// ownFileDirVersion is the first in which ${fileDir} is the folder of the file that
// holds the macro. Before it, that is the folder of the preset which is in use.
const ownFileDirVersion = 12

// read adds the presets of a file, and of those that it includes.
func (p *project) read(file string) error {
	if slices.Contains(p.files, file) {
		return nil
	}
	p.files = append(p.files, file)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var doc struct {
		Version                       int
		Include                       []string
		ConfigurePresets, TestPresets []object
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch err := json.Unmarshal(data, &doc); {
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	case doc.Version > newestVersion:
		return fmt.Errorf("%s has version %d, and cordon reads up to %d; upgrade cordon, or name the build folder instead", file, doc.Version, newestVersion)
	case doc.Version >= ownFileDirVersion:
		dir, _ := json.Marshal(filepath.Dir(file))
		_ = json.Unmarshal(bytes.ReplaceAll(data, []byte("${fileDir}"), dir[1:len(dir)-1]), &doc) // it is as valid as before
	}
	p.configures.add(file, doc.ConfigurePresets)
	p.tests.add(file, doc.TestPresets)
	for _, included := range doc.Include {
		if err := p.read(within(filepath.Dir(file), p.macros(file, "", "", nil).expand(included))); err != nil {
			return err
		}
	}
	return nil
}

func (all presets) add(file string, list []object) {
	for _, values := range list {
		all[fmt.Sprint(values["name"])] = &written{file, values}
	}
}

// resolve returns a preset's fields, with those that it inherits.
func (all presets) resolve(name string) (f fields, err error) {
	values, err := all.inherited(name, nil)
	if err != nil {
		return f, err
	}
	values["hidden"] = all[name].values["hidden"] // which is not handed down
	data, _ := json.Marshal(values)               // they were read from JSON
	if err := json.Unmarshal(data, &f); err != nil {
		return f, fmt.Errorf("%s: the preset %s: %w", all[name].file, name, err)
	}
	return f, nil
}

// inherited returns a preset's values over those of its parents, of which the
// first counts most. Heirs are the presets that have led to it.
func (all presets) inherited(name string, heirs []string) (object, error) {
	switch {
	case all[name] == nil:
		return nil, fmt.Errorf("no preset is called %q", name)
	case slices.Contains(heirs, name):
		return nil, fmt.Errorf("%s: the preset %s inherits from itself", all[name].file, name)
	}
	values := maps.Clone(all[name].values)
	parents, _ := values["inherits"].([]any)
	if one, ok := values["inherits"].(string); ok {
		parents = []any{one}
	}
	for _, parent := range parents {
		older, err := all.inherited(fmt.Sprint(parent), append(heirs, name))
		if err != nil {
			return nil, err
		}
		if older["condition"] == nil {
			delete(older, "condition") // a null one is not handed down
		}
		values = over(values, older)
	}
	return values, nil
}

// mergedKeys are the objects that are inherited key by key. Any other value is
// inherited whole, or not at all.
var mergedKeys = []string{"environment", "output", "execution", "filter", "include", "exclude"}

func over(own, parents object) object {
	values := maps.Clone(parents)
	for key, value := range own {
		mine, isObject := value.(object)
		if theirs, both := parents[key].(object); isObject && both && slices.Contains(mergedKeys, key) {
			value = over(mine, theirs)
		}
		values[key] = value
	}
	return values
}
