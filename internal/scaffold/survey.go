package scaffold

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cordon-ci/cordon/suites"
)

// The survey goes breadth first, so that a limit costs only what lies deepest.
const (
	maxDepth   = 8       // python/pkg/pkg/tests is 4, and a build folder is not entered
	maxEntries = 200_000 // ten times a large project's sources, and seconds on a network disk
)

// foreign folders hold other people's tests, or a compiler's probes.
var foreign = regexp.MustCompile(`(?i)^(\..*|_deps|CMakeFiles|__pycache__|node_modules|site-packages|(third|3rd)[_-]?party|extern(al)?|vendor|googletest(-.*)?|gtest-[\d.]+)$`)

// found is the tests of one kind that make up a suite.
type found struct {
	kind  string
	home  string // the folder that it is named after
	paths []string
}

// folder is a place yet to be looked at, and what it inherits from those above.
type folder struct {
	path    string
	depth   int
	project string // the nearest folder with a source tree's project files
	tests   string // the outermost folder of the project that is named for tests
	built   bool   // source files here are copies
}

type survey struct {
	root   string
	found  []*found
	queue  []folder
	budget int  // entries that may yet be read
	cut    bool // a limit kept something from being looked at
}

// look reads the tree, and runs nothing in it.
func look(root string, budget int) *survey {
	s := &survey{root: root, budget: budget, queue: []folder{{path: ".", project: "."}}}
	// Its tests may have names that only its framework knows.
	if kind := s.kind("."); suites.Configured(kind, root) || suites.Refine(kind, []string{root}) != kind {
		s.found = append(s.found, &found{kind: kind, home: "."})
	}
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		s.visit(s.queue[0])
	}
	return s
}

func (s *survey) visit(f folder) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(s.root, f.path, name))
			return err == nil
		})
	}
	if f.depth > 0 { // the top has the sources, whatever else it has
		if has("pyvenv.cfg", "conda-meta") {
			return
		}
		f.built = f.built || has("CMakeCache.txt") || filepath.Base(f.path) == "build"
	}
	if kind := s.kind(f.path); kind != "" && !suites.TraitsOf(kind).NeedsNoPath { // and so would not take just any folder
		s.add(kind, f.path, f.path)
		if f.depth > 0 {
			return
		}
	}
	if slices.ContainsFunc(kinds, func(kind string) bool { return has(suites.TraitsOf(kind).ProjectFiles...) }) {
		f.project, f.tests = f.path, ""
	}
	if f.tests == "" && slices.Contains([]string{"test", "tests", "testing"}, filepath.Base(f.path)) {
		f.tests = f.path
	}
	for _, e := range s.entries(f) {
		s.consider(f, e)
	}
}

func (s *survey) entries(f folder) []fs.DirEntry {
	if f.depth > maxDepth || s.budget <= 0 {
		s.cut = true
		return nil
	}
	dir, err := os.Open(filepath.Join(s.root, f.path))
	if err != nil {
		return nil // tests that cannot be read cannot be run
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(s.budget)
	s.budget -= len(entries)
	s.cut = s.cut || s.budget == 0
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

func (s *survey) consider(f folder, e fs.DirEntry) {
	path := filepath.Join(f.path, e.Name())
	switch sourceKind := kindOfTestFile(e.Name()); {
	case foreign.MatchString(e.Name()), !utf8.ValidString(path): // YAML could not name the latter
	case e.IsDir():
		f.path, f.depth = path, f.depth+1
		s.queue = append(s.queue, f)
	case e.Type() == fs.ModeSymlink:
		// A link is not followed, but build is often one, to a faster disk. So may a program be.
		switch kind := s.kind(path); {
		case !s.leavesTree(path):
		case suites.TraitsOf(kind).BuildTree:
			s.add(kind, path, path)
		case suites.TraitsOf(kind).Compiled && !s.inBuildTree(path) && suites.IsProgram(filepath.Join(s.root, path)):
			s.add(kind, f.path, path)
		}
	case sourceKind != "":
		switch {
		case f.built:
		case f.tests != "":
			s.add(sourceKind, f.project, f.tests)
		case f.depth > 0:
			s.add(sourceKind, f.project, f.path)
		default:
			s.add(sourceKind, f.project, path)
		}
	case !s.inBuildTree(path) && isExecutable(e) && suites.IsProgram(filepath.Join(s.root, path)):
		if kind := s.kind(path); suites.TraitsOf(kind).Compiled {
			s.add(kind, f.path, path)
		}
	}
}

var kinds = suites.Kinds()

// kindOfTestFile returns the kind of suite whose source files have such names, or "".
func kindOfTestFile(name string) string {
	for _, kind := range kinds {
		for _, glob := range suites.TraitsOf(kind).TestFiles {
			if matched, _ := filepath.Match(glob, name); matched {
				return kind
			}
		}
	}
	return ""
}

func isExecutable(e fs.DirEntry) bool {
	info, err := e.Info()
	return err == nil && info.Mode()&0o111 != 0
}

// projectAround returns another project of f's kind that holds it, or nil.
func (s *survey) projectAround(f *found) *found {
	for _, outer := range s.found {
		if outer != f && outer.kind == f.kind && within(f.home, outer.home) {
			return outer
		}
	}
	return nil
}

func (s *survey) kind(path string) string {
	kind, _ := suites.Detect(filepath.Join(s.root, path))
	return kind
}

func (s *survey) leavesTree(link string) bool {
	root, _ := filepath.EvalSymlinks(s.root)
	target, _ := filepath.EvalSymlinks(filepath.Join(s.root, link))
	return !within(target, root)
}

func within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// covered reports whether a suite of this kind takes in path already.
func (s *survey) covered(kind, path string) bool {
	return slices.ContainsFunc(s.found, func(f *found) bool {
		return f.kind == kind && slices.ContainsFunc(f.paths, func(dir string) bool { return within(path, dir) })
	})
}

// inBuildTree reports whether path is in a build folder that was found already.
func (s *survey) inBuildTree(path string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return suites.TraitsOf(kind).BuildTree && s.covered(kind, path) })
}

func (s *survey) add(kind, home, path string) {
	if !suites.TraitsOf(kind).Compiled && s.covered(kind, path) {
		return
	}
	i := slices.IndexFunc(s.found, func(f *found) bool { return f.kind == kind && f.home == home })
	if i < 0 {
		i, s.found = len(s.found), append(s.found, &found{kind: kind, home: home})
	}
	s.found[i].paths = append(s.found[i].paths, path)
}
