package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

func TestMain(m *testing.M) {
	isolate.Main()
	gpu.Main()
	testscript.Main(m, map[string]func(){"cordon": main, "compute-sanitizer": sanitizerMain, "replay": replayMain})
}

// TestScripts runs each file in testdata/script, with these commands beside
// testscript's own:
//
//	exits CODE COMMAND...    run it, and expect this exit code
//	gtest NAME...            make a gtest program of the file NAME.cases
//	gpus N                   give the machine N stand-in GPUs; see nvml.c
//	driver                   after gpus, add the guard's stand-in libcuda, and "program" to drive it
//	mpi NAME                 use openmpi or mpich: its launcher is mpiexec, and gtest programs call it
//	statuses JSON NAME=STATUS...   the report has exactly these tests; "*" is all the others
//	paste JSON NAME CODE     run the test's line to paste, and expect this exit code
//	await FILE...            wait until the files have content
//	gone FILE...             the processes whose ids are in the files have ended
func TestScripts(t *testing.T) {
	p := scriptParams(t)
	p.Dir = "testdata/script"
	testscript.Run(t, p)
}

func scriptParams(t *testing.T) testscript.Params {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixtures(t.TempDir(), root)
	return testscript.Params{
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("CAPTURES", filepath.Join(root, "memcheck/testdata/captures"))
			env.Setenv("CUDA_VISIBLE_DEVICES", "") // a developer's real GPU must not change results
			// pytest's installed plugins take a quarter of a script's time, so a script that needs them unsets this.
			env.Setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "xsd":
				_, err := os.Stat(filepath.Join(root, "../shared/public/junit-10.xsd"))
				return err == nil, nil
			case "numpy":
				return imports("numpy"), nil
			case "plugins":
				return imports("syrupy, xdist, pytest_benchmark, pytest_dependency, pytest_html, pytest_jsonreport, " +
					"pytest_randomly, pytest_reportlog, pytest_rerunfailures, pytest_split, pytest_timeout"), nil
			case "subtest-reruns":
				return imports("_pytest.subtests, pytest_rerunfailures"), nil
			case "max-warnings":
				return imports("pytest; pytest.ExitCode.MAX_WARNINGS_ERROR"), nil
			case "attaching":
				return exec.Command("sh", "-c", `gdb -nx -batch -p $$ -ex bt | grep -q '^#0'`).Run() == nil, nil
			case "mounts":
				return exec.Command("unshare", "-Urm", "true").Run() == nil, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "gtest": f.gtest, "gpus": f.gpus, "driver": f.driver, "mpi": f.mpi, "statuses": statuses, "paste": paste, "await": await, "gone": gone,
		},
	}
}

// imports reports whether the interpreter behind pytest has these modules.
func imports(modules string) bool {
	python, err := suites.FindPython("")
	return err == nil && exec.Command(python, "-c", "import "+modules).Run() == nil
}

// fixtures compiles each program the first time that a script needs it.
type fixtures struct {
	scripted, nvml, libcuda, program func() (string, error)
	mpis                             map[string]func() (string, error)
}

func newFixtures(dir, root string) fixtures {
	compile := func(output string, command ...string) func() (string, error) {
		return sync.OnceValues(func() (string, error) {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, output)), 0o777); err != nil {
				return "", err
			}
			cmd := exec.Command(command[0], append(command[1:], "-o", filepath.Join(dir, output))...)
			cmd.Dir = filepath.Join(root, "cmd/cordon/testdata/fixtures")
			if out, err := cmd.CombinedOutput(); err != nil {
				return "", fmt.Errorf("%s: %w (make test installs what this needs)\n%s", cmd, err, out)
			}
			return filepath.Join(dir, output), nil
		})
	}
	guard := filepath.Join(root, "internal/preload/testdata")
	return fixtures{
		libcuda:  compile("driver/libcuda.so.1", "gcc", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic,-soname,libcuda.so.1", guard+"/libcuda.c"),
		program:  compile("driver/program", "gcc", "-rdynamic", "-pthread", guard+"/program.c", dir+"/driver/libcuda.so.1", "-ldl"),
		scripted: compile("scripted", "g++", "-std=c++17", "scripted.cc", "-lgtest", "-pthread", "-ldl"),
		nvml:     compile("libnvidia-ml.so.1", "gcc", "-shared", "-fPIC", "nvml.c"),
		mpis: map[string]func() (string, error){
			"openmpi": compile("openmpi.so", "mpicc.openmpi", "-shared", "-fPIC", "mpi.c"),
			"mpich":   compile("mpich.so", "mpicc.mpich", "-shared", "-fPIC", "mpi.c"),
		},
	}
}

func (f fixtures) gtest(ts *testscript.TestScript, _ bool, names []string) {
	program, err := f.scripted()
	ts.Check(err)
	for _, name := range names {
		ts.Check(os.Symlink(program, ts.MkAbs(name)))
	}
}

func (f fixtures) gpus(ts *testscript.TestScript, _ bool, args []string) {
	library, err := f.nvml()
	ts.Check(err)
	ts.Check(os.MkdirAll(ts.MkAbs("gpu"), 0o777))
	ts.Setenv("LD_LIBRARY_PATH", filepath.Dir(library))
	ts.Setenv("GPU_STATE", ts.MkAbs("gpu"))
	ts.Setenv("GPUS", args[0])
	ts.Setenv("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7")
}

func (f fixtures) driver(ts *testscript.TestScript, _ bool, _ []string) {
	library, err := f.libcuda()
	ts.Check(err)
	_, err = f.program()
	ts.Check(err)
	dir := filepath.Dir(library)
	ts.Setenv("LD_LIBRARY_PATH", dir+":"+ts.Getenv("LD_LIBRARY_PATH"))
	ts.Setenv("PATH", dir+":"+ts.Getenv("PATH"))
	ts.Setenv("XDG_CACHE_HOME", dir) // so that the guard's library is compiled once
}

func (f fixtures) mpi(ts *testscript.TestScript, _ bool, args []string) {
	library, err := f.mpis[args[0]]()
	ts.Check(err)
	dir := ts.MkAbs(args[0])
	ts.Check(os.Mkdir(dir, 0o777))
	// Not a link, since MPICH's looks for its other programs beside itself.
	ts.Check(os.WriteFile(filepath.Join(dir, "mpiexec"), []byte("#!/bin/sh\nexec mpiexec."+args[0]+` "$@"`), 0o777))
	ts.Setenv("PATH", dir+":"+ts.Getenv("PATH"))
	ts.Setenv("SCRIPTED_MPI", library)
	// Any user may run them, on any number of cores, and they talk through shared memory alone.
	for name, value := range map[string]string{
		"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1",
		"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "UCX_TLS": "self,sm",
	} {
		ts.Setenv(name, value)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func statuses(ts *testscript.TestScript, _ bool, args []string) {
	report, err := result.ReadJSON(ts.MkAbs(args[0]))
	ts.Check(err)
	want, seen := map[string]string{}, map[string]bool{}
	for _, arg := range args[1:] {
		i := strings.LastIndexByte(arg, '=')
		want[arg[:i]] = arg[i+1:]
	}
	for _, t := range report.Tests {
		key := "*"
		for _, name := range []string{t.Name[strings.LastIndex(t.Name, ":")+1:], t.Name, t.ID} {
			if want[name] != "" {
				key = name
			}
		}
		if seen[t.ID+"\x00"] || string(t.Status) != want[key] {
			ts.Fatalf("%s is %s, want once %q", t.ID, t.Status, want[key])
		}
		seen[t.ID+"\x00"], seen[key] = true, true
	}
	for name := range want {
		if !seen[name] {
			ts.Fatalf("the report has no %s", name)
		}
	}
}

func paste(ts *testscript.TestScript, _ bool, args []string) {
	var report result.Run
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &report))
	for _, t := range report.Tests {
		if t.Name == args[1] || t.ID == args[1] {
			exits(ts, false, []string{args[2], "bash", "-c", t.Repro})
			return
		}
	}
	ts.Fatalf("the report has no %s", args[1])
}

// eventually waits for something that is bound to happen, however slow the machine.
func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("still waiting for %s", what)
		}
	}
}

func await(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		eventually(ts, file, func() bool {
			info, err := os.Stat(ts.MkAbs(file))
			return err == nil && info.Size() > 0
		})
	}
}

func gone(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		pids := strings.Fields(ts.ReadFile(file))
		if len(pids) == 0 {
			ts.Fatalf("%s names no process", file)
		}
		for _, pid := range pids {
			eventually(ts, "process "+pid+" to end", func() bool {
				stat, err := os.ReadFile("/proc/" + pid + "/stat")
				return err != nil || strings.Contains(string(stat), ") Z ")
			})
		}
	}
}
