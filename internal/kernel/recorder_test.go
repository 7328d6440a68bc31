package kernel

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/preload"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// describeRecording puts each period on a line.
func describeRecording(r *result.Recording) string {
	var lines []string
	for _, p := range r.Periods {
		var words []string
		for _, l := range p.Launches {
			words = append(words, fmt.Sprintf("%s<%s,%s>%s", l.Kernel.Name, l.Grid, l.Block, strings.Repeat("?", 1-min(1, len(l.Kernel.Fingerprint)))))
		}
		if p.Asynchronous {
			words = append(words, "asynchronous")
		}
		if p.Unknown {
			words = append(words, "unknown")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.TrimSpace(strings.Join(lines, " | ") + " " + r.Incomplete)
}

// The real library records the steps of a program on the stand-in driver, all under ASan and UBSan.
func TestRecordings(t *testing.T) {
	const testdata = "../preload/testdata/"
	folder := t.TempDir()
	library, driver, program := filepath.Join(folder, "cordon.so"), filepath.Join(folder, "libcuda.so.1"), filepath.Join(folder, "program")
	checked := []string{"-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-pthread"}
	for _, args := range [][]string{
		{"-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1", testdata + "libcuda.c", "-o", driver},
		{"-rdynamic", testdata + "program.c", driver, "-o", program, "-ldl"},
	} {
		if out, err := exec.Command("cc", slices.Concat(checked, args)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if err := preload.Compile(library, checked...); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "kernels.ptx"), []byte(".entry read() {} .entry write() { st; }"), 0o666); err != nil {
		t.Fatal(err)
	}

	const read, write, node = "read<1x1x1,1x1x1>", "write<1x1x1,1x1x1>", "write<2x1x1,3x1x1>"
	for steps, want := range map[string]string{
		"load read=0 read=0 write=0":                   read + " " + write,
		"load read=0 read_with_threads=2 kill":         read + " read<1x1x1,2x1x1>",
		"load bad_launch":                              "",
		"read_as_runtime":                              read,
		"write=0":                                      write + "?",
		"load launch_shared":                           "show_static_shared<1x1x1,1x1x1>?",
		"load read=0 begin_test begin_test read=0":     read + " |  | " + read,
		"load stream capture read=0 end_capture":       read + " asynchronous",
		"load read=0 write_node begin_test graph":      read + " " + node + " | " + node + " asynchronous",
		"read_unseen read_unseen begin_test":           "unknown |",
		"load pinned=8":                                "asynchronous",
		"download begin_test pinned=8 begin_test":      "| asynchronous |",
		"pinned=8 begin_test download":                 "asynchronous | asynchronous",
		"load read=0 fork device load alloc=8 write=0": read + " " + write,
		"load read=0 no_more_files write=0":            read + " " + unwritten,
	} {
		w := (&Recorder{library: library}).Watch(name, result.Conditions{}, t.TempDir())
		c, err := w.Prepare(isolate.Command{Env: []string{"LD_LIBRARY_PATH=" + folder, "ASAN_OPTIONS=detect_leaks=0"}})
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(program, strings.Fields("device alloc=8 "+steps)...)
		cmd.Env, cmd.Dir = c.Env, folder
		out, _ := cmd.CombinedOutput()
		e := check.Evidence{Attempt: &result.Attempt{}}
		w.Read(&e)
		if got := describeRecording(e.Attempt.Recording); got != want || len(out) > 0 {
			t.Errorf("%s: got %q, want %q\n%s", steps, got, want, out)
		}
	}
}

func TestALogThatIsNotWholeSaysSo(t *testing.T) {
	header := string(make([]byte, headerSize))
	for log, want := range map[string]string{
		header:                              "cordon's library was not loaded into it",
		header + "launch\tcopy\t/gone\t0\t": damaged,
		header + "something else\n":         damaged,
		"":                                  unwritten,
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, logName), []byte(log), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := new(Recorder).read(folder).Incomplete; got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}

func TestARecordThatWasCutShortIsIncomplete(t *testing.T) {
	faulted := result.Attempt{Status: result.Failed, Recording: &result.Recording{}}
	r := result.Result{Status: result.Passed, Attempts: []result.Attempt{faulted, {Status: result.Passed}}}
	if launched, _ := Launched(r); launched.Incomplete == "" {
		t.Error("only the attempt that faulted was recorded, and the record passed for whole")
	}
	r.Attempts[1].Recording = &result.Recording{}
	if launched, _ := Launched(r); launched.Incomplete != "" {
		t.Errorf("got %q", launched.Incomplete)
	}
}

func TestWhoseKernelsAreTheProjects(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "/home/a/.cache")
	usual, named := newOwner("/project", nil), newOwner("/project", []string{"libtorch*"})
	for file, want := range map[object][2]bool{
		{inProgram, "/opt/conda/bin/sort_test"}:                           {true, false},
		{inLibrary, "/project/build/libsort.so"}:                          {true, false},
		{inLibrary, "/home/a/.cache/torch_extensions/op/op.so"}:           {true, false},
		{inLibrary, "/project-old/libsort.so"}:                            {false, false},
		{inLibrary, "/project/env/lib/libcublasLt.so.13"}:                 {false, false},
		{inLibrary, "/project/.venv/lib/site-packages/torch/libtorch.so"}: {false, true},
	} {
		if got := [2]bool{usual.owns(file), named.owns(file)}; got != want {
			t.Errorf("%s: got %v, want %v", file.path, got, want)
		}
	}
}
