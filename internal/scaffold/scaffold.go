// Package scaffold drafts a cordon.yaml for the tests that a tree holds.
package scaffold

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/cordon-ci/cordon/suites"
)

// Draft is a config file in the making.
type Draft struct {
	Suites []Suite
	Nested []string // projects within another, whose settings say whether their tests run
	Cut    bool     // the tree was too large or deep to look at all of it
}

// Suite is one of a draft's suites. Its paths are relative to the tree's top. With
// none, it has the tests that its framework finds in Dir.
type Suite struct {
	Name, Kind string
	Paths      []string
	Dir        string
}

// New looks for tests under root, an absolute path.
func New(root string) Draft {
	s := look(root, maxEntries)
	d := Draft{Cut: s.cut}
	for _, f := range s.found {
		var suite Suite
		switch outer := s.projectAround(f); {
		case !suites.TraitsOf(f.kind).NeedsNoPath:
			suite = Suite{Kind: f.kind, Paths: shorten(root, f.paths)}
		case outer == nil:
			suite = project(root, f)
		default:
			d.Nested = append(d.Nested, f.home)
			continue
		}
		suite.Name = d.name(f, suite.Kind)
		d.Suites = append(d.Suites, suite)
	}
	return d
}

// project returns the suite of a project whose framework finds its own tests. Only
// that knows all of them: its settings may add folders, patterns or doctests.
func project(root string, f *found) Suite {
	suite := Suite{Kind: suites.Refine(f.kind, []string{filepath.Join(root, f.home)}), Dir: f.home}
	if suite.Kind != f.kind {
		return suite
	}
	var paths []string
	for _, path := range f.paths {
		paths = append(paths, filepath.Join(root, path))
	}
	// Another framework may find them only if it is told where they are.
	if kind := suites.Refine(f.kind, paths); kind != f.kind {
		return Suite{Kind: kind, Paths: f.paths}
	}
	return suite
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

// name returns one that is easy to type, and that no other suite has.
func (d Draft) name(f *found, kind string) string {
	base := filepath.Base(f.home)
	if len(f.paths) == 1 && suites.TraitsOf(f.kind).Compiled {
		base = filepath.Base(f.paths[0])
	}
	if base = strings.Trim(notInName.ReplaceAllString(base, "-"), "-"); base == "" {
		base = kind
	}
	name := base
	for n := 2; slices.ContainsFunc(d.Suites, func(s Suite) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// commonNames are globs that often match all the tests in a folder.
var commonNames = []string{"*_test", "*_tests", "*_TEST", "*Test", "test_*", "*"}

// shorten returns a glob in place of several programs, if one matches them all and
// nothing but tests. It will take in the tests that are yet to be written, and those
// that have no framework and are named like the others.
func shorten(root string, paths []string) []string {
	if len(paths) < 2 {
		return paths
	}
	for _, pattern := range commonNames {
		glob := filepath.Join(filepath.Dir(paths[0]), pattern)
		matches, _ := filepath.Glob(filepath.Join(root, glob))
		unmatched := func(path string) bool { return !slices.Contains(matches, filepath.Join(root, path)) }
		onlyTests := len(matches) == len(paths) || pattern != "*" && !slices.ContainsFunc(matches, func(path string) bool { return !suites.IsProgram(path) })
		if onlyTests && !slices.ContainsFunc(paths, unmatched) {
			return []string{glob}
		}
	}
	return paths
}

//go:embed cordon.yaml.tmpl
var layout string

// Text returns the file.
func (d Draft) Text() string {
	var b strings.Builder
	t := template.Must(template.New("").Funcs(template.FuncMap{"scalar": scalar}).Parse(layout))
	if err := t.Execute(&b, d); err != nil {
		panic(err) // the template is ours
	}
	return b.String()
}

var (
	plain = regexp.MustCompile(`^[A-Za-z_][\w./*-]*$`)
	typed = regexp.MustCompile(`(?i)^(null|true|false)$`)
)

// scalar writes s for YAML, whose escapes include all of Go's.
func scalar(s string) string {
	if plain.MatchString(s) && !typed.MatchString(s) {
		return s
	}
	return strconv.Quote(s)
}
