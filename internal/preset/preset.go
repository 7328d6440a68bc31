// Package preset reads a test preset from a CMake project's CMakePresets.json and
// CMakeUserPresets.json. ctest can run a preset, but not say what it comes to.
package preset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Preset is a test preset, with all that it inherits and its macros expanded.
type Preset struct {
	Name          string
	Folder        string   // the build folder, absolute; "" if it names none
	Env           []string // NAME=value, to add to the caller's own
	Configuration string
	Filter        []string       // the flags of ctest that choose the same entries
	Timeout       *time.Duration // for the entries that have none
	Repeat        Repeat
	Args          []string // for every entry, after its own
	ResourceFile  string   // absolute, or relative to the build folder
	JUnit         string   // the report that it asks for, or ""

	source string
}

// Repeat is how ctest is to run each test several times. The zero Repeat runs it once.
type Repeat struct {
	Mode  string // until-fail, until-pass or after-timeout
	Count int
}

// fields are those of a test preset, or of a configure preset, that matter here.
type fields struct {
	Hidden      bool
	Condition   *condition
	Environment map[string]*string // nil takes back an inherited value

	BinaryDir, Generator string

	ConfigurePreset             string
	InheritConfigureEnvironment *bool
	Configuration               string
	Filter                      filter
	OverwriteConfigurationFile  []string
	Output                      struct{ OutputJUnitFile string }
	Execution                   struct {
		Timeout                  *int
		Repeat                   Repeat
		ResourceSpecFile         string
		TestPassthroughArguments []string
	}
}

type filter struct {
	Include struct {
		Name, Label string
		UseUnion    bool
		Index       json.RawMessage // a file's name, or an indexRange
	}
	Exclude struct {
		Name, Label string
		Fixtures    struct{ Any, Setup, Cleanup string }
	}
}

type indexRange struct {
	Start, End, Stride json.Number
	SpecificTests      []int
}

// Load returns the named test preset of the project in the folder source.
func Load(source, name string, getenv func(string) string) (*Preset, error) {
	p, err := readProject(source, getenv)
	if err != nil {
		return nil, err
	}
	test, err := p.tests.resolve(name)
	switch {
	case p.tests[name] == nil:
		return nil, yamlfile.Unknown("test preset", name, p.tests.visible())
	case err != nil:
		return nil, err
	case test.Hidden:
		return nil, fmt.Errorf("%s is hidden, and so only for other presets to inherit", name)
	}
	configure, err := p.configures.resolve(test.ConfigurePreset)
	if err != nil {
		return nil, fmt.Errorf("the configurePreset of %s: %w", name, err)
	}

	env := map[string]*string{}
	if inherits := test.InheritConfigureEnvironment; inherits == nil || *inherits {
		maps.Copy(env, configure.Environment)
	}
	maps.Copy(env, test.Environment)
	inTest := p.macros(p.tests[name].file, name, configure.Generator, env)
	inConfigure := p.macros(p.configures[test.ConfigurePreset].file, test.ConfigurePreset, configure.Generator, configure.Environment)
	preset := &Preset{
		source: source, Name: name, Folder: inConfigure.expand(configure.BinaryDir), Env: inTest.environment(),
		Configuration: test.Configuration, Filter: test.Filter.flags(inTest.expand), Timeout: test.timeout(inTest.expand),
		Repeat: test.Execution.Repeat, Args: test.Execution.TestPassthroughArguments, ResourceFile: inTest.expand(test.Execution.ResourceSpecFile),
	}
	if preset.Folder != "" {
		preset.Folder = within(source, preset.Folder)
	}
	if file := inTest.expand(test.Output.OutputJUnitFile); file != "" {
		preset.JUnit = within(preset.Folder, file)
	}
	if !test.Condition.holds(inTest) {
		return nil, cmp.Or(inTest.err, fmt.Errorf("the condition of the preset %s does not hold here", name))
	}
	return preset, cmp.Or(inConfigure.err, inTest.err)
}

// timeout returns the limit for the entries that have none, or nil.
func (f fields) timeout(expand func(string) string) *time.Duration {
	seconds := f.Execution.Timeout
	for _, setting := range f.OverwriteConfigurationFile {
		value, found := strings.CutPrefix(expand(setting), "TimeOut=")
		if n, err := strconv.Atoi(value); found && err == nil && f.Execution.Timeout == nil {
			seconds = &n
		}
	}
	if seconds == nil {
		return nil
	}
	return new(time.Duration(*seconds) * time.Second)
}

// Target returns the build folder, relative to the source folder if it is inside that.
func (p *Preset) Target() (string, error) {
	if p.Folder == "" {
		return "", fmt.Errorf("the preset %s has no binaryDir; name the build folder too", p.Name)
	}
	if _, err := os.Stat(filepath.Join(p.Folder, "CTestTestfile.cmake")); err != nil {
		return "", fmt.Errorf("the preset %s has no tests in %s; configure and build it first", p.Name, p.Folder)
	}
	if rel, err := filepath.Rel(p.source, p.Folder); err == nil && filepath.IsLocal(rel) {
		return "./" + rel, nil // so that no suite's name can be meant
	}
	return p.Folder, nil
}

func (f filter) flags(expand func(string) string) (flags []string) {
	in, out := f.Include, f.Exclude
	values := map[string]string{
		"-R": in.Name, "-L": in.Label, "-I": index(in.Index), "-E": out.Name, "-LE": out.Label,
		"-FA": out.Fixtures.Any, "-FS": out.Fixtures.Setup, "-FC": out.Fixtures.Cleanup,
	}
	for _, flag := range slices.Sorted(maps.Keys(values)) {
		if value := expand(values[flag]); value != "" {
			flags = append(flags, flag, value)
		}
	}
	if in.UseUnion {
		flags = append(flags, "-U", "true") // some releases take the next word, whatever it is
	}
	return flags
}

// index returns the value of ctest's -I.
func index(raw json.RawMessage) (file string) {
	var r indexRange
	if json.Unmarshal(raw, &r) != nil {
		_ = json.Unmarshal(raw, &file) // or else there is none
		return file
	}
	numbers := []string{r.Start.String(), r.End.String(), r.Stride.String()}
	for _, n := range r.SpecificTests {
		numbers = append(numbers, strconv.Itoa(n))
	}
	return strings.Join(numbers, ",")
}

func (all presets) visible() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].values["hidden"] == true })
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
