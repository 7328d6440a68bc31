package differential

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// build compiles cordon, the stand-ins for the GPU and the test programs into one folder, and returns it.
func build(t *testing.T) string {
	const script = `
		go build -o "$1" ../../cmd/cordon
		gcc -shared -fPIC -o "$1/libnvidia-ml.so.1" ../../cmd/cordon/testdata/fixtures/nvml.c
		gcc -shared -fPIC -o "$1/libcuda.so.1" ../preload/testdata/libcuda.c -pthread -Wl,-Bsymbolic,-soname,libcuda.so.1
		gcc -shared -fPIC -o "$1/libsteps.so" testdata/steps.c "$1/libcuda.so.1"
		g++ -std=c++17 -o "$1/scripted" testdata/scripted.cc -L"$1" -Wl,-rpath-link,"$1" -lsteps -lgtest -pthread
		cp testdata/steps.py "$1"
		ln -s /bin/false "$1/compute-sanitizer" # hides a real one, which can't work on the stand-in driver`
	bin := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "sh", "-ec", script, "sh", bin).CombinedOutput(); err != nil {
		t.Fatalf("%v (make test installs what this needs)\n%s", err, output)
	}
	return bin
}

// A folder holds one copy of a project, on a machine with one stand-in GPU.
type folder struct {
	t        *testing.T
	bin, dir string
	state    string // for what tests write, which must not look like a change to the project
}

// A run is one command that has ended.
type run struct {
	line, output string
	code         int
}

func newFolder(t *testing.T, bin string, p project) folder {
	f := folder{t: t, bin: bin, dir: t.TempDir(), state: t.TempDir()}
	for name, text := range p.files() {
		f.must(os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o666))
	}
	f.must(os.Symlink(filepath.Join(bin, "scripted"), filepath.Join(f.dir, "unit")))
	if p.made != nil {
		f.must(os.Symlink("unit", filepath.Join(f.dir, "meshes")))
	}
	return f
}

func (f folder) run(args ...string) run {
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute) // so that a hang fails only its own seed
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", args...) // env looks in the PATH below
	cmd.Dir = f.dir
	cmd.Env = []string{
		"PATH=" + f.bin + ":" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + f.bin, "PYTHONPATH=" + f.bin,
		"XDG_CACHE_HOME=" + filepath.Join(f.bin, "cache"), // so that the guard's library is compiled once
		"TMPDIR=" + f.state, "RUNS=" + filepath.Join(f.state, "runs"), "GPU_STATE=" + f.state, "GPUS=1",
		"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(f.dir),
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		f.t.Fatal(err)
	}
	return run{line: strings.Join(args, " "), output: string(output), code: cmd.ProcessState.ExitCode()}
}

// forgetRuns makes the next run of each test its first.
func (f folder) forgetRuns() { f.must(os.RemoveAll(filepath.Join(f.state, "runs"))) }

func (f folder) must(err error) {
	if err != nil {
		f.t.Fatal(err)
	}
}
