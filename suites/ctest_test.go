package suites

import (
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// ctestVerdicts runs the real ctest, and returns passed, failed or skipped for
// each entry.
func ctestVerdicts(t *testing.T, build string) map[string]result.Status {
	t.Helper()
	file := filepath.Join(t.TempDir(), "junit.xml")
	out, _ := exec.Command("ctest", "--test-dir", build, "--output-junit", file).CombinedOutput()
	var doc struct {
		Tests []struct {
			Name    string `xml:"name,attr"`
			Status  string `xml:"status,attr"`
			Skipped struct {
				Why string `xml:"message,attr"`
			} `xml:"skipped"`
		} `xml:"testcase"`
	}
	data, err := os.ReadFile(file)
	if err = errors.Join(err, xml.Unmarshal(data, &doc)); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	verdicts, taken := map[string]result.Status{}, framework.Namer{}
	for _, test := range doc.Tests {
		verdict := result.Failed
		if test.Status == "run" {
			verdict = result.Passed
		} else if test.Status == "disabled" || strings.HasPrefix(test.Skipped.Why, "SKIP_") {
			verdict = result.Skipped
		}
		verdicts[taken.Unique(test.Name)] = verdict
	}
	return verdicts
}

// entryVerdicts runs each case, and adds them up by entry as ctestVerdicts does.
func (cases listed) entryVerdicts(t *testing.T) map[string]result.Status {
	t.Helper()
	verdicts := map[string]result.Status{}
	for name, status := range cases.statuses(t) {
		switch entry := cases[name].Needs.Entry; {
		case status.Red():
			verdicts[entry] = result.Failed
		case verdicts[entry] == "", verdicts[entry] == result.Skipped:
			verdicts[entry] = status
		}
	}
	return verdicts
}

func (cases listed) names() []string { return slices.Sorted(maps.Keys(cases)) }

// writtenTree returns a build folder whose CTestTestfile.cmake is script.
func writtenTree(t *testing.T, script string) string {
	t.Helper()
	if _, err := exec.LookPath("ctest"); err != nil {
		t.Skip("not installed: CMake")
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "CTestTestfile.cmake"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestCTest(t *testing.T) {
	for _, major := range []string{"2", "3"} {
		t.Run("with Catch2 v"+major, func(t *testing.T) {
			t.Parallel()
			testCTest(t, cmakeBuild(t, "ctest", "-DCATCH2_MAJOR="+major))
		})
	}
}

func testCTest(t *testing.T, build string) {
	all := listTarget(t, build, Suite{})

	t.Run("verdicts are ctest's, but for its false greens", func(t *testing.T) {
		want := ctestVerdicts(t, build)
		want["each.Odd.Exits0"], want["gtest.gone"], want["catch2.count"] = result.Failed, result.Failed, result.Failed
		want["gtest.no_match"] = result.Skipped
		want["gtest.skip_code"] = result.Passed // only one of its cases skips
		if _, ok := want["catch2.optional"]; ok {
			want["catch2.optional"] = result.Skipped
		}
		wantEqual(t, "verdicts", all.entryVerdicts(t), want)
	})

	t.Run("entries are split within their own filters", func(t *testing.T) {
		split := maps.Clone(all)
		maps.DeleteFunc(split, func(name string, c Case) bool { return name == c.Needs.Entry })
		wantEqual(t, "statuses", split.statuses(t), map[string]result.Status{
			"MATH_TEST/Math.Adds": result.Passed, "MATH_TEST/Math.DISABLED_Later": result.Skipped,
			"MATH_TEST/Env.Prints": result.Passed, "MULTI_GPU_TEST/Env.Prints": result.Passed,
			"Kokkos_Unit/Math.Adds": result.Passed, "Kokkos_Unit/Env.Prints": result.Passed,
			"Kokkos_Unit/Bad.Fails": result.Failed, "Kokkos_Unit/Odd.SaysFailed": result.Failed,
			"cub.small/passes": result.Passed, "cub.small/prints": result.Passed,
			"cub.direct/passes": result.Passed, "cub.direct/throws": result.Failed,
			"gtest.skip_code/Math.Adds": result.Passed, "gtest.skip_code/Odd.Exits77": result.Skipped,
			"gtest.env_filter/Math.Adds": result.Passed, "catch2.echo/one, [two]": result.Passed,
			"catch2.cout/passes": result.Passed, "catch2.cout/prints": result.Failed,
		})
	})

	t.Run("needs", func(t *testing.T) {
		spec := []string{"generate_resource_spec"}
		for name, want := range map[string]Needs{
			"MATH_TEST/Math.Adds":       {Entry: "MATH_TEST", GPUs: []float64{0.15}, GPUsBind: true, After: spec, Requires: spec},
			"MULTI_GPU_TEST/Env.Prints": {Entry: "MULTI_GPU_TEST", GPUs: []float64{1, 1}, GPUsBind: true, After: spec, Requires: spec},
			"Kokkos_Unit/Math.Adds":     {Entry: "Kokkos_Unit", GPUs: []float64{0.01}, Timeout: 1500 * time.Second, Processors: 2},
			"db.stop":                   {Entry: "db.stop", After: []string{"db.query", "db.start"}},
			"db.query": {
				Entry: "db.query", Serial: true, Locks: []string{"port"},
				After: []string{"db.start", "passes", "passes#2"}, Requires: []string{"db.start"}, Cleanup: []string{"db.stop"},
			},
		} {
			wantEqual(t, name, *all[name].Needs, want)
		}
	})

	t.Run("a process is told of its GPUs, and no wrapper sets a mask", func(t *testing.T) {
		const resourcePrefix = "CTEST_RESOURCE_GROUP_"
		told := func(name string, gpus ...int) string {
			_, output := all.launch(t, gpus, name)
			lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
				return !strings.HasPrefix(line, resourcePrefix) && line != "CUDA_VISIBLE_DEVICES=7"
			})
			return strings.ReplaceAll(strings.Join(lines, " "), resourcePrefix, "")
		}
		wantEqual(t, "two GPUs", told("MULTI_GPU_TEST/Env.Prints", 1, 0), "COUNT=2 0=gpus 0_GPUS=id:1,slots:100 1=gpus 1_GPUS=id:0,slots:100")
		wantEqual(t, "a script", told("SCRIPT_TEST", 7), "COUNT=1 0=gpus 0_GPUS=id:7,slots:30")
		wantEqual(t, "no GPU", told("MATH_TEST/Env.Prints"), "")
	})

	t.Run("labels select, and fixtures come along", func(t *testing.T) {
		wantEqual(t, "-k", listTarget(t, build, Suite{Keyword: "db.query"}).names(), []string{"db.query", "db.start", "db.stop", "disk.mount"})
		wantEqual(t, "-m", listTarget(t, build, Suite{Marker: "program and fast"}).names(), []string{"catch2.cout/passes"})
	})

	t.Run("the user's filter narrows each entry, and spares fixtures", func(t *testing.T) {
		got := listTarget(t, build, Suite{Keyword: "MATH_TEST or each.", Args: []string{"--gtest_filter=*.Adds:Bad.Fails"}})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{
			"generate_resource_spec": result.Passed, "MATH_TEST/Math.Adds": result.Passed,
			"each.Math.Adds": result.Passed, "each.Bad.Fails": result.Failed, "each.Math.Later": result.Skipped,
		})
	})

	t.Run("an entry can be kept whole", func(t *testing.T) {
		got := listTarget(t, build, Suite{Marker: "Kokkos", Whole: []string{"Kokkos_*"}})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{"Kokkos_Unit": result.Failed})
	})

	t.Run("a flag that makes gtest print its help is no pass", func(t *testing.T) {
		got := listTarget(t, build, Suite{Keyword: "env_filter or each.Math.Adds", Args: []string{"--gtest_no_such_flag"}})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{"gtest.env_filter": result.Error, "each.Math.Adds": result.Error})
	})

	t.Run("batches", func(t *testing.T) {
		batch := func(names ...string) (statuses []result.Status) {
			for _, name := range names {
				if _, ok := all[name].Program.(Batcher); !ok || all[name].Program != all[names[0]].Program {
					t.Fatalf("%s can't share a process with %s", name, names[0])
				}
			}
			outcomes, _ := all.launch(t, nil, names...)
			for _, o := range outcomes {
				statuses = append(statuses, o.Status)
			}
			return statuses
		}
		wantEqual(t, "a skip", batch("each.Math.Adds", "each.Math.Skips"), []result.Status{result.Passed, result.Skipped})
		wantEqual(t, "a FAILED of its own", batch("Kokkos_Unit/Odd.SaysFailed", "Kokkos_Unit/Env.Prints")[0], result.Failed)
		name, _, _ := all["each.Math.Adds"].Program.(Batcher).Progress("[ RUN      ] Math.Skips")
		wantEqual(t, "progress", name, "each.Math.Skips")
		if _, ok := all["gtest.skip_code/Math.Adds"].Program.(Batcher); ok {
			t.Error("one case's SKIP_RETURN_CODE could skip a whole batch")
		}
	})

	t.Run("an entry that is named after memory gets a name that lasts", func(t *testing.T) {
		var script string
		for i, name := range []string{
			"gpu.Named.P/8-byte object <AE-40 38-7A 81-55 00-00>", `Named.P/0x55817a3840ae pointing to "a"`, "Named.P/42",
		} {
			script += fmt.Sprintf("add_test([=[%s]=] %s/unit --gtest_filter=Named.P/%d)\n", name, build, i)
			script += fmt.Sprintf(`set_tests_properties([=[%s]=] PROPERTIES ENVIRONMENT "PASSING_NAME=P/0;FAILING_NAME=P/1")`+"\n", name)
		}
		got := listTarget(t, writtenTree(t, script), Suite{})
		wantEqual(t, "statuses", got.statuses(t), map[string]result.Status{
			"gpu.Named.P/0": result.Passed, "Named.P/1": result.Failed, "Named.P/42": result.Error,
		})
		wantEqual(t, "former name", got["Named.P/1"].FormerName, `Named.P/0x55817a3840ae pointing to "a"`)
		wantEqual(t, "files", got["Named.P/1"].Files, []string{build + "/unit"})
	})

	t.Run("a program is listed once, and nothing else is run", func(t *testing.T) {
		script := "add_test(script /bin/true)\n"
		for i := range 700 {
			script += fmt.Sprintf("add_test(t%d %[2]s/unit --gtest_filter=Math.T%[1]d)\nset_tests_properties(t%[1]d PROPERTIES ENVIRONMENT N=%[1]d)\n", i, build)
		}
		var calls atomic.Int32
		cases := listWith(t, func(c isolate.Command) (isolate.Exit, string, error) {
			calls.Add(1)
			return execDirectly(c)
		}, writtenTree(t, script), Suite{})
		wantEqual(t, "cases and processes", []int{len(cases), int(calls.Load())}, []int{701, 2})
	})

	t.Run("a rule that may match what was cut gives no pass", func(t *testing.T) {
		for name, want := range map[string]result.Status{
			"passes": result.Passed, "will_fail.by_output": result.Error, "pass_rule.unmet": result.Error,
			"skip_rule": result.Error, "Kokkos_Unit/Math.Adds": result.Error, "each.Math.Adds": result.Passed,
		} {
			c := all[name]
			l := Launch{Cases: []Case{c}, Scratch: t.TempDir()}
			command, err := c.Program.Command(l)
			if err != nil {
				t.Fatal(err)
			}
			if _, _, err := execDirectly(command); err != nil {
				t.Fatal(err)
			}
			wantEqual(t, name, c.Program.Judge(l, ProcessResult{Output: "head, tail", Cut: true})[0].Status, want)
		}
	})
}
