package suites

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestCTestRegexpsMatchAsCTestsDo(t *testing.T) {
	script := `message("a warning")` + "\n" + `message(STATUS "a status")` + "\n"
	for i, pattern := range []string{
		`one.two`, `^one`, `^two`, `one$`, `end$`, "end\n$", `a{2}`, `b{2}`, `\d`, `x\d`, `\w`, `[\]`, `[]]`, `[^]a-z]2`,
		`[[:digit:]]`, `(zero|two) a`, `\[ok\]`, `e\.t`, `b+ \\`, "one\n", `gr.+e`,
	} {
		script += fmt.Sprintf(`add_test(t%d printf "%%b" [=[one\r\ntwo a{2} bb \\ x1 [ok] größe end]=])
			set_tests_properties(t%[1]d PROPERTIES PASS_REGULAR_EXPRESSION [=[%s]=])`+"\n", i, pattern)
	}
	tree := writtenTree(t, script)
	wantEqual(t, "verdicts", listTarget(t, tree, Suite{}).entryVerdicts(t), ctestVerdicts(t, tree))
}

func TestCTestRanksShareAGPUByTheResourceFile(t *testing.T) {
	tree := writtenTree(t, `set(CTEST_RESOURCE_SPEC_FILE "spec.json")
		add_test(mpi env)
		set_tests_properties(mpi PROPERTIES RESOURCE_GROUPS "3,gpus:2,cores:4")`)
	spec := `{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "0", "slots": 4}, {"id": "1", "slots": 4}], "cores": [{"id": "0", "slots": 64}]}]}`
	if err := os.WriteFile(filepath.Join(tree, "spec.json"), []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	cases := listTarget(t, tree, Suite{GPUs: 2})
	wantEqual(t, "shares", cases["mpi"].Needs.GPUs, []float64{1, 0.5})
	_, output := cases.launch(t, []int{0, 1}, "mpi")
	for _, want := range []string{"_1=cores,gpus\n", "_1_GPUS=id:1,slots:2\n", "_2_GPUS=id:0,slots:2\n", "_2_CORES=id:0,slots:4\n"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}

func TestCTestTreesThatCannotRun(t *testing.T) {
	for why, script := range map[string]string{
		"a -> b -> a": "add_test(a true)\nadd_test(b true)\nset_tests_properties(a PROPERTIES DEPENDS b)\nset_tests_properties(b PROPERTIES DEPENDS a)",
		"broken":      "add_test(a true)\nmessage(FATAL_ERROR broken)",
	} {
		c := listTarget(t, writtenTree(t, script), Suite{})["suite"]
		if !c.Unlisted() || !strings.Contains(c.Settled.Message, why) {
			t.Errorf("got %+v, want an error that says %q", c.Settled, why)
		}
	}
	if _, err := Open(Suite{Kind: "ctest", Paths: []string{t.TempDir()}}); !errors.Is(err, ErrUsage) {
		t.Errorf("a folder that is no build folder gave %v", err)
	}
}

func TestCTestNeedsAConfigurationWhereThereAreSeveral(t *testing.T) {
	if _, err := exec.LookPath("ninja"); err != nil {
		t.Skip("not installed: Ninja")
	}
	source := writtenTree(t, "")
	project := "cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\nenable_testing()\nadd_test(NAME t COMMAND test $<CONFIG> = Release)\n"
	if err := os.WriteFile(filepath.Join(source, "CMakeLists.txt"), []byte(project), 0o600); err != nil {
		t.Fatal(err)
	}
	build := t.TempDir()
	if out, err := exec.Command("cmake", "-S", source, "-B", build, "-G", "Ninja Multi-Config").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	adapter, err := Open(Suite{Kind: "ctest", Paths: []string{build}})
	if err == nil {
		_, err = adapter.List(execDirectly)
	}
	if !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), "CMAKE_CONFIG_TYPE") {
		t.Errorf("with no configuration, got %v", err)
	}
	got := listTarget(t, build, Suite{Env: []string{"CMAKE_CONFIG_TYPE=Release"}})
	wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{"t": result.Passed})
}
