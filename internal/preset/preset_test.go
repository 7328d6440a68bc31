package preset

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func TestAPresetComesToWhatCTestMakesOfIt(t *testing.T) {
	if _, err := exec.LookPath("cmake"); err != nil {
		t.Skip("not installed: CMake")
	}
	source := t.TempDir()
	if err := os.CopyFS(source, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("P_PATH", "/bin")
	run := func(dir string, env []string, args ...string) {
		t.Helper()
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
	}
	run(source, nil, "cmake", "--preset", "dev")
	for _, name := range []string{"all", "apart", "quick", "labels", "range", "union", "mine"} {
		p, err := Load(source, name, os.Getenv)
		if err != nil {
			t.Fatal(err)
		}
		ran := func() string {
			t.Helper()
			file := filepath.Join(p.Folder, "ran")
			data, err := os.ReadFile(file)
			if err := cmp.Or(err, os.RemoveAll(filepath.Join(p.Folder, "Testing")), os.Remove(file)); err != nil {
				t.Fatal(err)
			}
			return string(data)
		}
		run(source, nil, "ctest", "--preset", name)
		want := ran()
		run(p.Folder, p.Env, append([]string{"ctest", "-C", cmp.Or(p.Configuration, "None")}, p.Filter...)...)
		if got := ran(); got != want {
			t.Errorf("%s comes to %+v, which runs\n%s\nand not\n%s", name, p, got, want)
		}
		if name == "mine" && *p.Timeout != 7*time.Second {
			t.Errorf("its timeout is %s", p.Timeout)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const configure = `"configurePresets": [{"name": "c", "binaryDir": "b"}]`
	for want, testPresets := range map[string]string{
		`did you mean "test"`:       `{"name": "test"}`,
		"hidden":                    `{"name": "tes", "hidden": true}`,
		"inherits from itself":      `{"name": "tes", "inherits": "u"}, {"name": "u", "inherits": "tes"}`,
		`no preset is called "d"`:   `{"name": "tes", "configurePreset": "d"}`,
		"$penv{PATH}":               `{"name": "tes", "configurePreset": "c", "environment": {"PATH": "x:$env{PATH}"}}`,
		"${HOME}, which is no":      `{"name": "tes", "configurePreset": "c", "environment": {"A": "${HOME}"}}`,
		"CMakePresets.json: invali": `{"name": "tes",}`,
		"configure and build it":    `{"name": "tes", "configurePreset": "c"}`,
	} {
		source := t.TempDir()
		text := "\uFEFF{" + configure + ",\r\n\"testPresets\": [" + testPresets + "]}"
		if err := os.WriteFile(filepath.Join(source, "CMakePresets.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Load(source, "tes", os.Getenv)
		if err == nil {
			_, err = p.Target()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", testPresets, err, want)
		}
	}
}

func TestFileDirIsTheMacrosOwnFromVersion12(t *testing.T) {
	for version, want := range map[int]string{11: "", 12: "/more"} {
		source := t.TempDir()
		files := fstest.MapFS{
			"CMakePresets.json": {Data: []byte(`{"version": 12, "include": ["more/base.json"], "testPresets": [{"name": "t", "inherits": "base"}]}`)},
			"more/base.json": {Data: fmt.Appendf(nil, `{"version": %d, "configurePresets": [{"name": "c"}],
				"testPresets": [{"name": "base", "configurePreset": "c", "environment": {"DIR": "${fileDir}"}}]}`, version)},
		}
		if err := os.CopyFS(source, files); err != nil {
			t.Fatal(err)
		}
		if p, err := Load(source, "t", os.Getenv); err != nil || p.Env[0] != "DIR="+source+want {
			t.Errorf("version %d: got %+v, %v", version, p, err)
		}
	}
}

func TestConditionsHoldWhereTheyDoForCTest(t *testing.T) {
	if _, err := exec.LookPath("ctest"); err != nil {
		t.Skip("not installed: CMake")
	}
	const linux, windows = `{"type": "equals", "lhs": "${hostSystemName}", "rhs": "Linux"}`, `{"type": "inList", "string": "${hostSystemName}", "list": ["Windows"]}`
	for _, condition := range []string{
		"null", "true", "false", linux, windows, `{"type": "const", "value": false}`, `{"type": "not", "condition": ` + linux + `}`,
		`{"type": "notEquals", "lhs": "a", "rhs": "b"}`, `{"type": "notInList", "string": "a", "list": ["a"]}`,
		`{"type": "matches", "string": "${presetName}", "regex": "^t$"}`, `{"type": "notMatches", "string": "abc", "regex": "b"}`,
		`{"type": "anyOf", "conditions": [` + windows + `, true]}`, `{"type": "allOf", "conditions": [` + linux + `, false]}`,
	} {
		source := t.TempDir()
		text := `{"version": 3, "configurePresets": [{"name": "c", "binaryDir": "."}], "testPresets": [{"name": "t", "inherits": "base"},
			{"name": "base", "hidden": true, "configurePreset": "c", "condition": ` + condition + `}]}`
		if err := os.CopyFS(source, fstest.MapFS{"CMakePresets.json": {Data: []byte(text)}, "CTestTestfile.cmake": {}}); err != nil {
			t.Fatal(err)
		}
		ctest := exec.Command("ctest", "--preset", "t")
		ctest.Dir = source
		if _, err := Load(source, "t", os.Getenv); (err == nil) != (ctest.Run() == nil) {
			t.Errorf("%s: got %v, unlike ctest", condition, err)
		}
	}
}
