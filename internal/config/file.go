// Package config settles what the user asked for, from flags, CORDON_*
// variables and cordon.yaml.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/yamlfile"
	"github.com/cordon-ci/cordon/suites"
)

// FileName is the config file's usual name.
const FileName = "cordon.yaml"

// defaultProfile applies to every run, under the chosen one.
const defaultProfile = "default"

// maxCombinations bounds a matrix. Each combination is listed by a process of
// its own, so this many take minutes before any test runs.
const maxCombinations = 4096

// File is a cordon.yaml, or the zero File if there is none.
type File struct {
	Path      string
	Suites    map[string]Suite                     `yaml:"suites"`
	Profiles  map[string]map[string]yamlfile.Value `yaml:"profiles"`
	Overrides []Override                           `yaml:"overrides"`
	ToolSetup map[string]Tool                      `yaml:"tools"`
	Cluster   Cluster                              `yaml:"slurm"`
}

// Suite is a named set of tests.
type Suite struct {
	Pos     yamlfile.Pos
	Kind    string              `yaml:"kind"`
	Paths   []string            `yaml:"paths"`
	Command []string            `yaml:"command"`
	Args    yamlfile.Words      `yaml:"args"`
	Env     Env                 `yaml:"env"`
	Dir     string              `yaml:"dir"`
	Matrix  map[string][]string `yaml:"matrix"`
	Build   string              `yaml:"build"`
	Wrap    yamlfile.Words      `yaml:"wrap"`
	Whole   []string            `yaml:"whole"`
	GPU     GPURequest          `yaml:"gpu"`
	Timeout *Duration           `yaml:"timeout"`
	Isolate Isolation           `yaml:"isolate"`
	Jobs    int                 `yaml:"jobs"`
	Lock    []string            `yaml:"lock"`

	Ranks    RankCount      `yaml:"ranks"`
	Launcher yamlfile.Words `yaml:"launcher"`
}

// Cluster is how --slurm submits its job array.
type Cluster struct {
	Shards    int            `yaml:"shards"`
	Partition string         `yaml:"partition"`
	GPUs      int            `yaml:"gpus"`
	Time      Duration       `yaml:"time"`
	Options   yamlfile.Words `yaml:"options"`
	Resubmits *int           `yaml:"resubmits"`
}

// Locate returns a path that the file gives, as seen from the caller's folder.
// It may begin with "~", for the user's home.
func (f *File) Locate(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

// find looks for the file here and above, as far as the top of the repository.
func find() string {
	here, err := os.Getwd()
	if err != nil {
		return ""
	}
	for up := "."; ; up = filepath.Join(up, "..") {
		for _, name := range []string{FileName, "cordon.yml"} {
			if _, err := os.Stat(filepath.Join(up, name)); err == nil {
				return filepath.Join(up, name)
			}
		}
		if _, err := os.Stat(filepath.Join(up, ".git")); err == nil || filepath.Join(here, up) == "/" {
			return ""
		}
	}
}

func load(path string) (File, error) {
	if path == "" {
		if path = find(); path == "" {
			return File{}, nil
		}
	}
	f := File{Path: path}
	if err := yamlfile.Load(path, &f); err != nil {
		return File{}, err
	}
	return f, f.check()
}

// check finds every mistake, also in the parts that this run does not use.
func (f *File) check() error {
	var errs []error
	for _, name := range f.SuiteNames() {
		if err := f.Suites[name].check(); err != nil {
			errs = append(errs, f.Suites[name].Pos.Errorf("suite %s: %w", name, err))
		}
	}
	var options []string
	for _, o := range Options() {
		if o.Group != Config {
			options = append(options, o.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Profiles)) {
		for _, key := range slices.Sorted(maps.Keys(f.Profiles[name])) {
			if !slices.Contains(options, key) {
				errs = append(errs, f.Profiles[name][key].Pos.Errorf("%w", notAnOption(key, options)))
			}
		}
		_, err := apply(f.profile(name))
		errs = append(errs, err)
	}
	errs = append(errs, checkOverrides(f.Overrides))
	for _, name := range slices.Sorted(maps.Keys(f.ToolSetup)) {
		tool := f.ToolSetup[name]
		if err := errors.Join(checkTools(name), checkers.All.CheckArgs(name, tool.Args)); err != nil {
			errs = append(errs, tool.Pos.Errorf("tools: %w", err))
		}
	}
	return errors.Join(errs...)
}

// notAnOption returns the error for a key that no profile can have.
func notAnOption(key string, options []string) error {
	for field := range reflect.TypeFor[File]().Fields() {
		if field.Tag.Get("yaml") == key {
			return fmt.Errorf("a profile holds only flags; %q belongs at the top of the file, not indented", key)
		}
	}
	return yamlfile.Unknown("key", key, options)
}

// SuiteNames returns the suites' names in the file's order.
func (f *File) SuiteNames() []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(f.Suites))), func(a, b string) int {
		return f.Suites[a].Pos.Line - f.Suites[b].Pos.Line
	})
}

func (f *File) profile(name string) source {
	profile := f.Profiles[name]
	src := source{
		values: map[string][]string{},
		where:  func(o Option) string { return fmt.Sprintf("%s: %s", profile[o.Name].Pos, o.Name) },
	}
	for _, o := range Options() {
		if o.List() && profile[o.Name].Items != nil {
			src.values[o.Name] = []string{} // an empty list replaces the default profile's too
		}
		for _, v := range profile[o.Name].Items {
			switch {
			case o.Name == "suppressions" && rules.IsBuiltin(v, f.Locate(v)):
			case o.Path && v != "":
				v = f.Locate(v)
			case (o.Name == "python" || o.Name == "sanitizer") && strings.Contains(v, "/"):
				// Only a program's bare name is for PATH to find.
				if v = f.Locate(v); !strings.Contains(v, "/") {
					v = "./" + v
				}
			}
			src.values[o.Name] = append(src.values[o.Name], v)
		}
	}
	return src
}

func (s Suite) check() error {
	switch {
	case s.Kind != "" && !slices.Contains(suites.Kinds(), s.Kind):
		return yamlfile.Unknown("kind", s.Kind, suites.Kinds())
	case len(s.Paths) == 0 && strings.TrimSpace(strings.Join(s.Command, "")) == "":
		return errors.New("it needs paths, or a command")
	case slices.Contains(s.Paths, ""):
		return errors.New(`a path is empty; "." is this file's folder`)
	case len(s.Paths) > 0 && len(s.Command) > 0:
		return errors.New("it has both paths and a command; keep one")
	case len(s.Command) > 0 && s.Kind != "" && !suites.TraitsOf(s.Kind).Opaque:
		return fmt.Errorf("a %s suite has paths, not a command; for a prefix, use wrap", s.Kind)
	case len(s.Launcher) > 0 && strings.TrimSpace(s.Launcher[0]) == "":
		return errors.New(`launcher begins with a program, as in "mpirun -n {ranks}"`)
	}
	combinations := 1
	for _, name := range slices.Sorted(maps.Keys(s.Matrix)) {
		values := s.Matrix[name]
		if len(values) == 0 || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
			return fmt.Errorf("matrix: %s needs one or more values, each once", name)
		}
		if combinations *= len(values); combinations > maxCombinations {
			return fmt.Errorf("matrix: it has over %d combinations; drop some values, or split the suite", maxCombinations)
		}
	}
	return cmp.Or(checkLocks(s.Lock), s.Env.check(), checkVariables("matrix", s.Matrix))
}

func checkVariables[V any](key string, variables map[string]V) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=: ") {
			return fmt.Errorf(`%s: %q is not a variable's name; write "NAME: value"`, key, name)
		}
	}
	return nil
}
