// Package plan turns what the user asked for into the list of tests to run:
// targets to suites, suites to cases, cases to a selection.
package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
}

// Source is one thing to list: a program or a tree, under one combination of
// its matrix values.
type Source struct {
	suites.Suite
	Group    *Group
	Matrix   map[string]string
	Adapter  suites.Adapter // set by Open
	Listing  suites.Listing // set by the caller, for Build
	Startup  time.Duration  // how long listing took, as a measure of what starting costs
	Selected []suites.Case  // those that this run takes, if a parent may fork them; set by Build

	typed []string // for each of Paths, the target that brings it back
}

// Groups resolves the targets. With none, it takes every configured suite or,
// without any, the current folder.
func Groups(file *config.File, targets []string) ([]*Group, error) {
	if len(targets) == 0 {
		if targets = file.SuiteNames(); len(targets) == 0 {
			targets = []string{"."}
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

// filePart returns a path without the rest of a pytest node id.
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
				if k, _ := suites.Detect(path); k == suites.Pytest && kind == k && within(target, path) {
					return name
				}
			}
		}
	}
	return ""
}

// expand returns the path itself if it exists, or else what it matches as a glob.
func expand(pattern string) []string {
	if _, err := os.Stat(filePart(pattern)); err == nil {
		return []string{pattern}
	}
	matches, _ := filepath.Glob(pattern)
	return matches
}

// Sources returns what g lists. Call it after g's build, which may make its files.
func (g *Group) Sources(cfg *config.Resolved, args, env []string) ([]*Source, error) {
	parts, err := g.parts(&cfg.File)
	if err != nil {
		return nil, err
	}
	dir := "."
	if g.Dir != "" || len(g.Command) > 0 {
		dir = cfg.Locate(g.Dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, g.Pos.Errorf("suite %s: dir: %s is not a folder", g.Name, dir)
	}
	var sources []*Source
	for _, part := range parts {
		for _, matrix := range combinations(g.Matrix) {
			s := part
			s.Group, s.Matrix, s.Dir = g, matrix, absolute(dir)
			s.Args, s.Env = slices.Concat(g.Args, args), slices.Concat(env, Pairs(g.Env), Pairs(matrix))
			s.Python, s.Keyword, s.Marker, s.Whole = cfg.Python, cfg.Keyword, cfg.Marker, g.Whole
			sources = append(sources, &s)
		}
	}
	return sources, nil
}

// parts returns a source for each program in g, and one for all its Python.
func (g *Group) parts(file *config.File) ([]Source, error) {
	if len(g.Command) > 0 {
		command := g.Command
		if len(command) == 1 && strings.ContainsAny(command[0], " \t\n;|&$") {
			// The script has the suite's arguments as "$@".
			command = []string{"/bin/sh", "-ec", command[0], g.Name}
		}
		return []Source{{Suite: suites.Suite{Name: g.Name, Kind: suites.Command, Paths: command}, typed: []string{g.Name}}}, nil
	}
	paths, err := g.paths(file)
	if err != nil {
		return nil, err
	}
	// A suite's name must not depend on what a glob happens to match today.
	single := len(g.Paths) == 1 && !strings.ContainsAny(g.Paths[0], "*?[")
	var parts []Source
	for _, path := range paths {
		kind := g.Kind
		if kind == "" {
			if kind, err = suites.Detect(path); err != nil {
				return nil, err
			}
		}
		typed, name := path, filepath.Base(absolute(path))
		if g.Configured && (g.targets == nil || kind != suites.Pytest) {
			typed = g.Name
		} else if _, shadowed := file.Suites[path]; shadowed || strings.HasPrefix(path, "-") {
			typed = "./" + path
		}
		switch {
		case kind == suites.Pytest:
			name = cmp.Or(g.Name, suites.Pytest)
		case single:
			name = g.Name
		case g.Configured:
			name = g.Name + "/" + name
		}
		i := slices.IndexFunc(parts, func(s Source) bool { return s.Kind == suites.Pytest && kind == suites.Pytest })
		if i < 0 {
			i, parts = len(parts), append(parts, Source{Suite: suites.Suite{Name: name, Kind: kind}})
		}
		parts[i].Paths, parts[i].typed = append(parts[i].Paths, absolute(path)), append(parts[i].typed, typed)
	}
	return parts, nil
}

// paths returns g's targets, or else what its configured paths match.
func (g *Group) paths(file *config.File) ([]string, error) {
	paths := slices.Clone(g.targets)
	for _, pattern := range g.Paths {
		if g.targets != nil {
			break
		}
		matches := expand(file.Locate(pattern))
		if strings.ContainsAny(filePart(pattern), "*?[") {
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
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if kind, err := suites.Detect(path); err == nil {
		return g.Kind == "" || g.Kind == kind || g.Kind == suites.Command && !info.IsDir()
	}
	// With a kind given, a script that wraps a test program counts too.
	return g.Kind != "" && info.Mode()&0o111 != 0
}

// Pairs returns the variables as NAME=value, in order of name.
func Pairs(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

func combinations(matrix map[string][]string) []map[string]string {
	all := []map[string]string{nil}
	for _, name := range slices.Sorted(maps.Keys(matrix)) {
		var longer []map[string]string
		for _, partial := range all {
			for _, value := range matrix[name] {
				m := map[string]string{name: value}
				maps.Copy(m, partial)
				longer = append(longer, m)
			}
		}
		all = longer
	}
	return all
}

// Open names the sources apart, and opens each one's adapter in a folder of its
// own under scratch.
func Open(sources []*Source, scratch string) error {
	paths := map[string]map[string]bool{}
	for _, s := range sources {
		if paths[s.Name] == nil {
			paths[s.Name] = map[string]bool{}
		}
		paths[s.Name][s.Paths[0]] = true
	}
	here := absolute(".")
	for _, s := range sources {
		if rel, err := filepath.Rel(here, s.Paths[0]); err == nil && len(paths[s.Name]) > 1 {
			s.Name = rel
		}
		var err error
		if s.Scratch, err = os.MkdirTemp(scratch, "suite"); err != nil {
			return err
		}
		if s.Adapter, err = suites.Open(s.Suite); err != nil {
			return err
		}
	}
	return nil
}
