package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/suites"
)

// Group is a suite as the user sees it: a name in cordon.yaml, or targets.
type Group struct {
	config.Suite
	Name       string
	Configured bool     // it is in cordon.yaml
	targets    []string // as typed, if they stand in for its paths
	noTarget   bool     // nothing was typed, and its one target is the current folder
}

// Groups resolves the targets. With none, it takes every configured suite or,
// without any, the current folder.
func Groups(file *config.File, targets []string) ([]*Group, error) {
	if len(targets) == 0 {
		if targets = file.SuiteNames(); len(targets) == 0 {
			return []*Group{{targets: []string{"."}, noTarget: true}}, nil
		}
	}
	var groups []*Group
	loose := &Group{}
	for _, target := range targets {
		name, whole := target, true
		if _, named := file.Suites[name]; !named {
			name, whole = owner(file, target), false
		}
		g := loose
		if name != "" {
			g = &Group{Suite: file.Suites[name], Name: name, Configured: true}
		}
		i := slices.IndexFunc(groups, func(g *Group) bool { return g.Name == name })
		if i < 0 {
			groups = append(groups, g)
		} else if g = groups[i]; g.targets == nil {
			continue // the whole suite is in already
		}
		if whole {
			g.targets = nil
		} else if !slices.Contains(g.targets, target) {
			g.targets = append(g.targets, target)
		}
	}
	for _, target := range loose.targets {
		if _, err := os.Stat(filePart(target)); err != nil {
			if near := filter.Nearest(target, file.SuiteNames(), 1); len(near) > 0 {
				return nil, fmt.Errorf("%s is neither a file nor a suite in %s; the nearest suite is %q", target, file.Path, near[0])
			}
			return nil, fmt.Errorf("no such target: %w", err)
		}
	}
	return groups, nil
}

// filePart returns a path without the "::" and names that select tests inside a file.
func filePart(path string) string {
	file, _, _ := strings.Cut(path, "::")
	return file
}

func absolute(path string) string {
	file := filePart(path)
	abs, _ := filepath.Abs(file) // fails only without a current folder, where nothing works
	return abs + path[len(file):]
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(absolute(filePart(dir)), absolute(filePart(path)))
	return err == nil && filepath.IsLocal(rel)
}

// owner returns the configured suite that a path is part of, so that it runs
// with that suite's settings; or "".
func owner(file *config.File, target string) string {
	kind, _ := suites.Detect(target)
	for _, name := range file.SuiteNames() {
		for _, pattern := range file.Suites[name].Paths {
			for _, path := range expand(file.Locate(pattern)) {
				if absolute(path) == absolute(target) {
					return name
				}
				if k, _ := suites.Detect(path); suites.TraitsOf(k).SourceTree && kind == k && within(target, path) {
					return name
				}
			}
		}
	}
	for _, name := range file.SuiteNames() {
		s := file.Suites[name]
		ofPackages := slices.Contains(s.Args, suites.TraitsOf(s.Kind).PackageFlag)
		if s.ChosenByFramework() && !ofPackages && suites.Takes(s.Kind, kind) && within(target, file.Locate(s.Dir)) {
			return name
		}
	}
	return ""
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// expand returns the path itself if it exists, or else what it matches as a glob.
func expand(pattern string) []string {
	if _, err := os.Stat(filePart(pattern)); err == nil {
		return []string{pattern}
	}
	matches, _ := filepath.Glob(pattern)
	return matches
}

// paths returns g's targets, or else what its configured paths match.
func (g *Group) paths(file *config.File) ([]string, error) {
	paths := slices.Clone(g.targets)
	for _, pattern := range g.Paths {
		if g.targets != nil {
			break
		}
		matches := expand(file.Locate(pattern))
		if isGlob(filePart(pattern)) {
			// A glob over a build folder also finds things that are not tests.
			matches = slices.DeleteFunc(matches, func(path string) bool { return !g.wants(path) })
		}
		if len(matches) == 0 {
			return nil, g.Pos.Errorf("suite %s: no tests at %s; are they built?", g.Name, file.Locate(pattern))
		}
		paths = append(paths, matches...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		twice := seen[absolute(path)]
		seen[absolute(path)] = true
		return twice
	}), nil
}

// wants reports whether a path that a glob matched is one of g's tests.
func (g *Group) wants(path string) bool {
	kind, err := suites.Detect(path)
	switch {
	case suites.TraitsOf(g.Kind).SourceTree:
		return suites.Takes(g.Kind, kind)
	case errors.Is(err, fs.ErrNotExist):
		return true // a link to a program that is not built, which must be an error
	case kind == "":
		return suites.IsProgram(path)
	case suites.TraitsOf(kind).Compiled:
		return true
	}
	return g.Kind == "" || g.Kind == kind || g.Kind == suites.Command && suites.IsProgram(path)
}

// kindOf returns the kind of one of g's paths. A program of no framework that a
// glob matched is one test, judged by its exit.
func (g *Group) kindOf(path string) (string, error) {
	if g.Kind != "" {
		return g.Kind, nil
	}
	kind, err := suites.Detect(path)
	if err != nil && slices.ContainsFunc(g.Paths, isGlob) && suites.IsProgram(path) {
		return suites.Command, nil
	}
	return kind, err
}
