package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/preset"
)

// This file has the options that are spelled, and work, as ctest's do.

// loadPreset reads the preset that --preset names, from the current folder. With no
// name, it is the zero one.
func loadPreset(name string, getenv func(string) string) (preset.Preset, error) {
	if name == "" {
		return preset.Preset{}, nil
	}
	here, err := os.Getwd()
	if err != nil {
		return preset.Preset{}, err
	}
	p, err := preset.Load(here, name, getenv)
	if err != nil {
		return preset.Preset{}, fmt.Errorf("--preset: %w", err)
	}
	return *p, nil
}

// presetSource returns the options that a preset stands for.
func presetSource(p preset.Preset) source {
	values := map[string][]string{}
	if p.JUnit != "" {
		values["junit"] = []string{p.JUnit}
	}
	switch again := p.Repeat.Count - 1; {
	case again < 1:
	case p.Repeat.Mode == "until-fail":
		values["repeat"], values["retries"] = []string{strconv.Itoa(p.Repeat.Count)}, []string{"0"}
	default:
		values["retries"] = []string{strconv.Itoa(again)}
	}
	return source{values: values, where: func(Option) string { return "the preset " + p.Name }}
}

// usePreset settles the options again, with those of r's preset between the default
// profile and the user's own choices. If these say how often tests run, they alone do.
func (r *Resolved) usePreset(base source, own ...source) error {
	withPreset, err := apply(base, presetSource(r.Preset))
	if err != nil {
		return err
	}
	p := r.Preset
	if slices.ContainsFunc(own, source.saysHowOften) {
		p.Repeat = preset.Repeat{}
	}
	s, err := apply(slices.Concat([]source{base, presetSource(p)}, own)...)
	if err != nil {
		return err
	}
	r.Settings, r.asked, r.usual = *s, *s, append(r.usual, *withPreset)
	if p.Repeat.Mode == "after-timeout" {
		return errors.New("--preset: its execution.repeat is after-timeout, and cordon retries every kind of failure or none; choose with --retries")
	}
	return nil
}

func (src source) saysHowOften() bool {
	return src.values["retries"] != nil || src.values["repeat"] != nil || src.values["until-fail"] != nil
}

// RepeatsInTurn reports whether the copies of a repeated entry run one after another,
// as they do under the ctest that the preset was written for.
func (r *Resolved) RepeatsInTurn() bool { return r.Preset.Repeat.Mode == "until-fail" }

// ResourceFile returns the file that says which resources a build folder's entries may
// ask for, or "". ctest looks for it from the build folder, and so does cordon unless
// the flag names a file in the current one.
func (r *Resolved) ResourceFile() string {
	if _, err := os.Stat(r.ResourceSpecFile); err == nil {
		path, _ := filepath.Abs(r.ResourceSpecFile) // fails only without a current folder, where nothing works
		return path
	}
	return cmp.Or(r.ResourceSpecFile, r.Preset.ResourceFile)
}

func (s *Settings) checkRegexps() error {
	for _, pattern := range []string{s.TestsRegex, s.ExcludeRegex} {
		if _, err := filter.CMakeRegexp(pattern); err != nil {
			return fmt.Errorf("-R and -E take CMake's regular expressions, and %q is not one; --filter takes globs", pattern)
		}
	}
	return nil
}

// EntryChoice returns the flags by which ctest chooses among a build folder's
// entries. Of two that are alike, the later counts.
func (r *Resolved) EntryChoice() []string {
	flags := slices.Clone(r.Preset.Filter)
	if r.TestsRegex != "" {
		flags = append(flags, "-R", r.TestsRegex)
	}
	if r.ExcludeRegex != "" {
		flags = append(flags, "-E", r.ExcludeRegex)
	}
	return flags
}

// BuildFolderEnv returns the variables that --preset and -C give the tests of a
// build folder, as they do under ctest.
func (r *Resolved) BuildFolderEnv() []string {
	if configuration := r.Configuration(); configuration != "" {
		return append(slices.Clone(r.Preset.Env), "CMAKE_CONFIG_TYPE="+configuration)
	}
	return r.Preset.Env
}

// Configuration returns the one that -C or the preset names, or "".
func (r *Resolved) Configuration() string { return cmp.Or(r.BuildConfig, r.Preset.Configuration) }
