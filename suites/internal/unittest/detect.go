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
	var all signs
	for _, path := range paths {
		if strings.Contains(path, "::") || inPytestProject(path) {
			return false
		}
		all |= survey(path)
	}
	return all&needsPytest == 0 && (all&needsUnittest != 0 || all&hasTestCase != 0 && all&tripsPytest != 0)
}

// signs is a set of things that source files show.
type signs int

const (
	needsPytest signs = 1 << iota
	needsUnittest
	hasTestCase
	tripsPytest // pytest would import a file that holds no test, and unittest would not
)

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

// survey returns the signs in a path.
func survey(top string) (found signs) {
	_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil: // what can't be read shows nothing
		case e.IsDir() && path != top && (unsearched.MatchString(e.Name()) || framework.IsFile(filepath.Join(path, "pyvenv.cfg"))):
			if inPackagesWithin(filepath.Join(path, "__init__.py"), top) && survey(path)&hasTestCase != 0 {
				found |= needsUnittest
			}
			return fs.SkipDir
		case e.Name() == "conftest.py":
			found |= needsPytest
		case filepath.Ext(path) == ".py":
			found |= read(path, top)
		}
		if found&needsPytest != 0 {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

var (
	importsPytest = regexp.MustCompile(`(?m)^\s*(import|from) +pytest\b`)
	loadTests     = regexp.MustCompile(`(?m)^def load_tests\(`)
	testCase      = regexp.MustCompile(`(?m)^class \w+\(.*TestCase\b.*`)
	testMethod    = regexp.MustCompile(`(?m)^\s+(async +)?def (test|runTest)`)
	// mayHoldTests matches what a test can come from, be it inherited or imported.
	mayHoldTests = regexp.MustCompile(`(?m)[Tt]est|^class \w+\(|import \*`)
	// judgedOtherwise matches what pytest ignores, or takes for a reason to leave a test out.
	judgedOtherwise = regexp.MustCompile(`\b(__test__|addModuleCleanup|enterModuleContext)\b`)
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
func read(path, top string) (found signs) {
	file := filepath.Base(path)
	collected := path == top || strings.HasPrefix(file, "test_") || strings.HasSuffix(file, "_test.py")
	discovered := path == top || strings.HasPrefix(file, "test") && inPackagesWithin(path, top)
	if !collected && !discovered && file != "__init__.py" {
		return 0
	}
	data, _ := framework.ReadBounded("a test", path, framework.MaxRecord)
	source := notCode.ReplaceAllString(string(data), "")
	if testCase.MatchString(source) {
		found = hasTestCase
	}
	switch {
	case !collected:
		hasTests := found == hasTestCase && (discovered || inPackagesWithin(path, top) && testMethod.MatchString(source))
		return found | needsUnittest.onlyIf(hasTests || loadTests.MatchString(source))
	case importsPytest.MatchString(source):
		return needsPytest
	case !discovered && mayHoldTests.MatchString(source):
		return needsPytest
	case !discovered:
		return tripsPytest
	}
	differs := loadTests.MatchString(source) || found == hasTestCase && judgedOtherwise.MatchString(source)
	return found | needsUnittest.onlyIf(differs) | readLoose(source)
}

// readLoose returns the signs in the functions and classes that only pytest takes for tests.
func readLoose(source string) (found signs) {
	uses := map[string]int{}
	for _, word := range name.FindAllString(source, -1) {
		uses[word]++
	}
	cases := name.FindAllString(strings.Join(testCase.FindAllString(source, -1), " "), -1)
	for _, m := range loose.FindAllStringSubmatch(kernel.ReplaceAllString(source, ""), -1) {
		function, parameter, class := m[1], m[2], m[3]
		// A helper takes the test case, or is used by other code.
		if isHelper := slices.Contains([]string{"test", "self"}, parameter) || uses[function+class] > 1; !isHelper {
			return needsPytest
		}
		// If it needs no argument, and is no base of a TestCase, pytest may well be meant to run it too.
		found |= needsUnittest.onlyIf(parameter != "" || slices.Contains(cases, class))
	}
	return found
}

func (s signs) onlyIf(holds bool) signs {
	if holds {
		return s
	}
	return 0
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
