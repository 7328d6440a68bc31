// Package config settles what the user asked for, from flags, CORDON_*
// variables and cordon.yaml.
package config

import (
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
)

// FileName is the config file's usual name.
const FileName = "cordon.yaml"

// defaultProfile applies to every run, under the chosen one.
const defaultProfile = "default"

// File is a cordon.yaml, or the zero File if there is none.
type File struct {
	Path      string
	Suites    map[string]Suite                     `yaml:"suites"`
	Profiles  map[string]map[string]yamlfile.Value `yaml:"profiles"`
	Overrides []Override                           `yaml:"overrides"`
	ToolSetup map[string]Tool                      `yaml:"tools"`
	Kernels   []string                             `yaml:"kernels"`
	Cluster   Cluster                              `yaml:"slurm"`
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

// LocateProgram is Locate for a program, whose bare name is for PATH to find.
func (f *File) LocateProgram(path string) string {
	if !strings.Contains(path, "/") {
		return path
	}
	if path = f.Locate(path); !strings.Contains(path, "/") {
		return "./" + path
	}
	return path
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

func load(path string, getenv func(string) string) (File, error) {
	if path == "" {
		if path = find(); path == "" {
			return File{}, nil
		}
	}
	f := File{Path: path}
	if err := yamlfile.Load(path, &f); err != nil {
		return File{}, err
	}
	for name, suite := range f.Suites {
		suite.expandPaths(getenv)
		f.Suites[name] = suite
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
		settings, err := apply(f.profile(name))
		if err == nil {
			err = f.checkSuiteNames(f.Profiles[name]["suites"].Pos.String()+": suites", settings.ChosenSuites)
		}
		errs = append(errs, err)
	}
	errs = append(errs, checkOverrides(f.Overrides), f.checkKernels())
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

func (f *File) checkSuiteNames(where string, names []string) error {
	for _, name := range names {
		if _, known := f.Suites[name]; !known {
			return fmt.Errorf("%s: %w", where, yamlfile.Unknown("suite", name, f.SuiteNames()))
		}
	}
	return nil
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
			case o.Name == "python" || o.Name == "sanitizer":
				v = f.LocateProgram(v)
			}
			src.values[o.Name] = append(src.values[o.Name], v)
		}
	}
	return src
}

func checkVariables[V any](key string, variables map[string]V) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=: ") {
			return fmt.Errorf(`%s: %q is not a variable's name; write "NAME: value"`, key, name)
		}
	}
	return nil
}
