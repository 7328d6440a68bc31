package config

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/preset"
)

// This file has the options that are spelled, and work, as ctest's do.

// loadPreset reads the preset that --preset names, from the current folder.
func (r *Resolved) loadPreset(getenv func(string) string) error {
	if r.PresetName == "" {
		return nil
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	p, err := preset.Load(here, r.PresetName, getenv)
	if err != nil {
		return fmt.Errorf("--preset: %w", err)
	}
	r.Preset = *p
	return nil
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
