package unittest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAProjectGetsUnittestWherePytestWouldJudgeItOtherwise(t *testing.T) {
	const plain = "class A(unittest.TestCase):\n    def test_a(self): pass\n"
	type files = map[string]string
	for _, c := range []struct {
		name  string
		files files
		want  bool
	}{
		{"nothing special", nil, false},
		{"a test in a package's own file", files{"__init__.py": plain}, true},
		{"a base class there", files{"__init__.py": "class Base(unittest.TestCase):\n    def setUp(self): pass\n"}, false},
		{"a package that pytest passes over", files{"build/__init__.py": "", "build/test_b.py": plain}, true},
		{"a folder that both pass over", files{"build/test_b.py": plain}, false},
		{"a class that is hidden from pytest", files{"test_b.py": plain + "    __test__ = False\n"}, true},
		{"a module's clean-up", files{"test_b.py": plain + "unittest.addModuleCleanup(check)\n"}, true},
		{"a mixin", files{"test_b.py": "class TestMixin:\n    pass\nclass C(TestMixin, unittest.TestCase): pass\n"}, true},
		{"a base of pytest's classes", files{"test_b.py": "class TestBase:\n    pass\nclass TestC(TestBase): pass\n"}, false},
		{"a script", files{"load_test.py": "raise SystemExit\n"}, true},
		{"a file that only pytest finds", files{"load_test.py": "def test_load(): pass\n"}, false},
		{"one whose tests are inherited", files{"load_test.py": "class Load(Base): pass\n"}, false},
		{"one whose tests are imported", files{"load_test.py": "from shared import *\n"}, false},
		{"a need of each", files{"__init__.py": plain, "test_b.py": "def test_b(): pass\n"}, false},
	} {
		top := t.TempDir()
		for _, set := range []files{{".git": "", "__init__.py": "", "test_a.py": plain}, c.files} {
			for name, text := range set {
				path := filepath.Join(top, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := suits([]string{top}); got != c.want {
			t.Errorf("%s: got %t, want %t", c.name, got, c.want)
		}
	}
}
