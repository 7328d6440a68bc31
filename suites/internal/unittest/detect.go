package unittest

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
	"github.com/cordon-ci/cordon/suites/internal/pytest"
)

// suits reports whether the tests in these paths need unittest's loader, and have no
// need of pytest's. It reads their source, and runs nothing. Where both would find
// the same tests, or in doubt, they stay with pytest, which can fork them.
func suits(paths []string) bool {
	needed := false
	for _, path := range paths {
		if strings.Contains(path, "::") || inPytestProject(path) {
			return false
		}
		ours, theirs := survey(path)
		if needed = needed || ours; theirs {
			return false
		}
	}
	return needed
}

func inPytestProject(path string) bool {
	for dir := path; !pytest.Framework.Configured(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// unsearched matches the folders that pytest does not look into.
var unsearched = regexp.MustCompile(`^(\..*|.*\.egg|build|dist|node_modules|venv|__pycache__)$`)

// survey reports whether anything in a path needs unittest, and whether anything needs pytest.
func survey(top string) (needsUnittest, needsPytest bool) {
	_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil: // what can't be read shows nothing
		case e.IsDir() && path != top && (unsearched.MatchString(e.Name()) || framework.IsFile(filepath.Join(path, "pyvenv.cfg"))):
			return fs.SkipDir
		case e.Name() == "conftest.py":
			needsPytest = true
		case filepath.Ext(path) == ".py":
			ours, theirs := read(path, top)
			needsUnittest, needsPytest = needsUnittest || ours, theirs
		}
		if needsPytest {
			return fs.SkipAll
		}
		return nil
	})
	return needsUnittest, needsPytest
}

var (
	importsPytest = regexp.MustCompile(`(?m)^\s*(import|from) +pytest\b`)
	loadTests     = regexp.MustCompile(`(?m)^def load_tests\(`)
	testCase      = regexp.MustCompile(`(?m)^class \w+\(.*TestCase\b`)
	// loose matches what only pytest takes for a test: a function, with its first
	// parameter, or a class that derives from nothing.
	loose = regexp.MustCompile(`(?m)^(?:async +)?def (test\w*)\(\s*(\w*)|^class (Test\w*)(?:\((?:object)?\))?:`)
	// kernel matches the head of a function that is compiled for a GPU, and so is no test.
	kernel = regexp.MustCompile(`(?m)^@[\w.]*(kernel|func|jit)\b.*\s+def `)
	// notCode matches comments and strings, in which a name is not used.
	notCode = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\n]*`)
	name    = regexp.MustCompile(`\b[Tt]est\w*`)
)

// read is survey for one Python file within top.
func read(path, top string) (needsUnittest, needsPytest bool) {
	file := filepath.Base(path)
	collected := path == top || strings.HasPrefix(file, "test_") || strings.HasSuffix(file, "_test.py")
	discovered := path == top || strings.HasPrefix(file, "test") && inPackagesWithin(path, top)
	if !collected && !discovered && file != "__init__.py" {
		return false, false
	}
	data, _ := framework.ReadBounded("a test", path, framework.MaxRecord)
	source := notCode.ReplaceAllString(string(data), "")
	switch {
	case !collected:
		return loadTests.MatchString(source) || discovered && testCase.MatchString(source), false
	case !discovered || importsPytest.MatchString(source):
		return false, true
	}
	uses := map[string]int{}
	for _, word := range name.FindAllString(source, -1) {
		uses[word]++
	}
	for _, m := range loose.FindAllStringSubmatch(kernel.ReplaceAllString(source, ""), -1) {
		function, parameter, class := m[1], m[2], m[3]
		// A helper takes the test case, or is used by other code.
		if isHelper := slices.Contains([]string{"test", "self"}, parameter) || uses[function+class] > 1; !isHelper {
			return false, true
		}
		// If it needs no argument, pytest may well be meant to run it too.
		needsUnittest = needsUnittest || parameter != ""
	}
	return needsUnittest || loadTests.MatchString(source), false
}

// inPackagesWithin reports whether discovery would get from top to a file.
func inPackagesWithin(file, top string) bool {
	for dir := filepath.Dir(file); dir != top; dir = filepath.Dir(dir) {
		if !framework.IsFile(filepath.Join(dir, "__init__.py")) {
			return false
		}
	}
	return true
}
