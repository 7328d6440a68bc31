package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/config"
)

func tree(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestOddNamesReadBack(t *testing.T) {
	names := []string{"null", "a: b", "*x", "-", "q\"'\\", "line\nbreak", "größe", "x/a", "y/a"}
	var files []string
	for _, name := range names {
		files = append(files, name+"/CTestTestfile.cmake")
	}
	root := tree(t, files...)
	draft, path := New(root), filepath.Join(root, config.FileName)
	if err := os.WriteFile(path, []byte(draft.Text()), 0o666); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Resolve(map[string][]string{"config": {path}}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	if len(cfg.Suites) != len(names) {
		t.Fatalf("got the suites %q for %q", cfg.SuiteNames(), names)
	}
	for _, s := range draft.Suites {
		if diff := cmp.Diff(s.Paths, cfg.Suites[s.Name].Paths); diff != "" {
			t.Errorf("suite %s:\n%s", s.Name, diff)
		}
	}
}

func TestLinksAddOnlyBuildFoldersElsewhere(t *testing.T) {
	root := tree(t, "out/release/CTestTestfile.cmake")
	for link, target := range map[string]string{"build": tree(t, "CTestTestfile.cmake"), "out/latest": "release", "loop": "."} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	want := Draft{Suites: []Suite{{"build", "ctest", []string{"build"}, ""}, {"release", "ctest", []string{"out/release"}, ""}}}
	if diff := cmp.Diff(want, New(root)); diff != "" {
		t.Error(diff)
	}
}

func TestLimitsAreReported(t *testing.T) {
	deep := tree(t, "tests/test_a.py", strings.Repeat("d/", maxDepth+1)+"test_b.py")
	want := Draft{Cut: true, Suites: []Suite{{"pytest", "pytest", nil, "."}}}
	if diff := cmp.Diff(want, New(deep)); diff != "" {
		t.Error(diff)
	}
	wide := tree(t, "test_a.py", "test_b.py", "test_c.py")
	if s := look(wide, 2); !s.cut || len(s.found[0].paths) != 2 {
		t.Errorf("with a budget of 2 entries: cut is %t, and it found %q", s.cut, s.found[0].paths)
	}
}

func TestProjectsAreLeftToTheirFrameworks(t *testing.T) {
	top := Suite{"pytest", "pytest", nil, "."}
	for files, want := range map[string]Draft{
		"pytest.ini check_a.py":                                     {Suites: []Suite{top}},
		"tests/test_a.py a/setup.py a/test_b.py":                    {Suites: []Suite{top}, Nested: []string{"a"}},
		"pyproject.toml a/setup.py a/t/test_b.py":                   {Suites: []Suite{{"a", "pytest", nil, "a"}}},
		"test/lit.cfg test/sub/a.c test/test_a.py":                  {Suites: []Suite{{"test", "lit", []string{"test"}, ""}}},
		"t/lit.cfg.py t/lit.site.cfg.py.in build/t/lit.site.cfg.py": {Suites: []Suite{{"t", "lit", []string{"build/t"}, ""}}},
	} {
		if diff := cmp.Diff(want, New(tree(t, strings.Fields(files)...))); diff != "" {
			t.Errorf("%s:\n%s", files, diff)
		}
	}
}
