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
	Cut    bool // the tree was too large or deep to look at all of it
}

// Suite is one of a draft's suites. Its paths are relative to the tree's top.
type Suite struct {
	Name, Kind string
	Paths      []string
}

// New looks for tests under root, an absolute path.
func New(root string) Draft {
	s := look(root, maxEntries)
	d := Draft{Cut: s.cut}
	for _, f := range s.found {
		d.Suites = append(d.Suites, Suite{Name: d.name(f), Kind: f.kind, Paths: shorten(root, f.kind, f.paths)})
	}
	return d
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

// name returns one that is easy to type, and that no other suite has.
func (d Draft) name(f *found) string {
	base := filepath.Base(f.home)
	if len(f.paths) == 1 && suites.TraitsOf(f.kind).Compiled {
		base = filepath.Base(f.paths[0])
	}
	if base = strings.Trim(notInName.ReplaceAllString(base, "-"), "-"); base == "" {
		base = f.kind
	}
	name := base
	for n := 2; slices.ContainsFunc(d.Suites, func(s Suite) bool { return s.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// commonNames are globs that often match all the tests in a folder.
var commonNames = []string{"*_test", "*_tests", "*_TEST", "*Test", "test_*", "*"}

// shorten returns a glob in place of several paths if one matches just those.
// It will take in the tests that are yet to be written, too.
func shorten(root, kind string, paths []string) []string {
	if len(paths) < 2 {
		return paths
	}
	for _, pattern := range slices.Concat(suites.TraitsOf(kind).TestFiles, commonNames) {
		glob := filepath.Join(filepath.Dir(paths[0]), pattern)
		matches, _ := filepath.Glob(filepath.Join(root, glob))
		if slices.EqualFunc(matches, paths, func(match, path string) bool { return match == filepath.Join(root, path) }) {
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
