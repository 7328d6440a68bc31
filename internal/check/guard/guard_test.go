package guard

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/preload"
)

// A build is the guard, the stand-in driver and testdata's programs, all under
// one sanitizer or none.
type build struct{ folder string }

const testdata = "../../preload/testdata/"

var (
	buildRoot string
	builds    = map[string]func() (build, error){}
)

func TestMain(m *testing.M) {
	var err error
	if buildRoot, err = os.MkdirTemp("", "guard-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildRoot)
	for _, sanitizer := range []string{"none", "address,undefined", "thread"} {
		builds[sanitizer] = sync.OnceValues(func() (build, error) { return makeBuild(sanitizer) })
	}
	m.Run()
}

func makeBuild(sanitizer string) (build, error) {
	b := build{filepath.Join(buildRoot, sanitizer)}
	flags := []string{"-Werror", "-g"}
	if sanitizer != "none" {
		flags = append(flags, "-O1", "-fsanitize="+sanitizer, "-fno-sanitize-recover=all")
	}
	if err := os.Mkdir(b.folder, 0o777); err != nil {
		return b, err
	}
	for _, args := range [][]string{
		{"-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1", testdata + "libcuda.c", "-o", b.path("libcuda.so.1")},
		{"-rdynamic", testdata + "program.c", b.path("libcuda.so.1"), "-o", b.path("program")},
		{"-shared", "-fPIC", testdata + "neighbour.c", "-o", b.path("neighbour.so")},
		{"-shared", "-fPIC", "-Wl,-z,relro,-z,now", testdata + "namesake.c", "-o", b.path("namesake.so")},
		{testdata + "no_driver.c", "-o", b.path("no_driver")},
	} {
		if out, err := exec.Command("cc", slices.Concat(flags, args, []string{"-Wall", "-pthread", "-ldl"})...).CombinedOutput(); err != nil {
			return b, fmt.Errorf("%w\n%s", err, out)
		}
	}
	return b, preload.Compile(b.path("guard.so"), flags...)
}

func built(t *testing.T, sanitizer string) build {
	t.Helper()
	b, err := builds[sanitizer]()
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b build) path(name string) string { return filepath.Join(b.folder, name) }

func (b build) environ(records string, o Options, more ...string) []string {
	// The stand-in never frees its streams and contexts.
	env := []string{"LD_LIBRARY_PATH=" + b.folder, "ASAN_OPTIONS=detect_leaks=0", "TSAN_OPTIONS=atexit_sleep_ms=0"}
	return Environ(append(env, more...), b.path("guard.so"), records, o)
}

// run returns what a program printed, and how it ended.
func run(t *testing.T, env []string, program, steps string) (output, ending string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, strings.Fields(steps)...)
	cmd.Env = env
	out, err := cmd.CombinedOutput()
	if err != nil {
		ending = err.Error()
	}
	return string(out), ending
}

func mustRead(t *testing.T, records string) Record {
	t.Helper()
	r, err := Read(records)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestStandInAloneMissesASmallOverrun(t *testing.T) {
	b := built(t, "none")
	env := []string{"LD_LIBRARY_PATH=" + b.folder}
	if output, ending := run(t, env, b.path("program"), "device alloc=1024 write=1024 sync write=-0x100000000000 sync=700"); ending != "" {
		t.Errorf("%s: %s", ending, output)
	}
}

func TestWithNoRecordsFolderNothingIsGuarded(t *testing.T) {
	b := built(t, "none")
	env := preload.Environ([]string{"LD_LIBRARY_PATH=" + b.folder}, b.path("guard.so"))
	if output, ending := run(t, env, b.path("program"), "device alloc=1024 write=1024 sync expect_static_fills=0 free"); ending != "" {
		t.Errorf("%s: %s", ending, output)
	}
}

func TestJAXGetsItsAlignmentOnceLoaded(t *testing.T) {
	b, records, xla := built(t, "none"), t.TempDir(), filepath.Join(t.TempDir(), "xla_cuda_plugin.so")
	if err := os.Symlink(b.path("neighbour.so"), xla); err != nil {
		t.Fatal(err)
	}
	steps := "device alloc=16 load_xla alloc=16 expect_aligned=256 alloc=16 expect_aligned=256 write=255"
	output, ending := run(t, b.environ(records, Options{}, "XLA="+xla), b.path("program"), steps)
	if r := mustRead(t, records); ending != "" || !slices.Equal(r.Trips, trips(Damage{Size: 16, Offset: 255})) {
		t.Errorf("it printed %q, ended with %q and recorded %+v", output, ending, r)
	}
}

func TestAForkedChildHasItsOwnRecords(t *testing.T) {
	b := built(t, "none")
	for steps, want := range map[string]Record{
		"fork other_records device alloc=8 _exit": {Loaded: true, Processes: 1, Guarded: 1},
		"fork other_records _exit":                {Loaded: true},
		"fork other_records":                      {Loaded: true},
	} {
		parent, child := t.TempDir(), t.TempDir()
		run(t, b.environ(parent, Options{}, "OTHER_RECORDS="+child), b.path("program"), steps)
		if got := mustRead(t, child); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the child has %+v, want %+v", steps, got, want)
		}
		if got := mustRead(t, parent); !reflect.DeepEqual(got, Record{Loaded: true}) {
			t.Errorf("%s: the parent has %+v", steps, got)
		}
	}
}

func TestNoDriverIsPretended(t *testing.T) {
	b, records := built(t, "none"), t.TempDir()
	if _, ending := run(t, b.environ(records, Options{}), b.path("no_driver"), ""); ending != "" {
		t.Errorf("it found a driver: %s", ending)
	}
	if got := mustRead(t, records); !reflect.DeepEqual(got, Record{Loaded: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestBesideAnotherPreload(t *testing.T) {
	b := built(t, "none")
	const next = "the neighbour found the next getppid\n"
	for preload, want := range map[string]string{
		b.path("neighbour.so"):                            "the neighbour saw 16 bytes\n" + next,
		b.path("guard.so") + " " + b.path("neighbour.so"): next,
	} {
		records := t.TempDir()
		output, ending := run(t, b.environ(records, Options{}, "LD_PRELOAD="+preload), b.path("program"), "device alloc=16 getppid read=16")
		if r := mustRead(t, records); output != want || ending != "" || !slices.Equal(r.Trips, unchecked) {
			t.Errorf("LD_PRELOAD=%s: it printed %q, ended with %q and recorded %+v", preload, output, ending, r)
		}
	}
}

func TestUCXCanHookAHook(t *testing.T) {
	b, records := built(t, "none"), t.TempDir()
	output, ending := run(t, b.environ(records, Options{}), b.path("program"), "device patch_as_ucx alloc_by_proc_address=7 write=8")
	if ending == "exit status 77" || runtime.GOARCH != "amd64" {
		t.Skip("not installed: UCX for x86-64")
	}
	if r := mustRead(t, records); ending != "" || !slices.Equal(r.Trips, trips(Damage{Size: 8, Offset: 8})) {
		t.Errorf("it printed %q, ended with %q and recorded %+v", output, ending, r)
	}
}

func TestThePlainLibraryBesideASanitizer(t *testing.T) {
	for _, sanitizer := range []string{"address,undefined", "thread"} {
		b, records := built(t, sanitizer), t.TempDir()
		env := Environ([]string{"LD_LIBRARY_PATH=" + b.folder}, built(t, "none").path("guard.so"), records, Options{})
		output, ending := run(t, env, b.path("program"), "device alloc_by_proc_address=16 read=16")
		if r := mustRead(t, records); output != "" || ending != "" || !slices.Equal(r.Trips, unchecked) {
			t.Errorf("%s: it printed %q, ended with %q and recorded %+v", sanitizer, output, ending, r)
		}
	}
}

func TestEnviron(t *testing.T) {
	env := []string{"LD_PRELOAD=old.so", "HOME=/home/a", "LD_PRELOAD=libasan.so.8 b.so", "ASAN_OPTIONS=halt_on_error=0"}
	want := []string{
		"HOME=/home/a", "LD_PRELOAD=libasan.so.8:b.so:/guard.so", "ASAN_OPTIONS=verify_asan_link_order=0:halt_on_error=0",
		"CORDON_GUARD_RECORDS=/second", "CORDON_GUARD_EACH_LAUNCH=false",
		"CORDON_GUARD_ALIGNED=false", "CORDON_GUARD_NO_FILL=false", "CORDON_GUARD_FILL_ONLY=",
	}
	once := Environ(env, "/guard.so", "/first", Options{EachLaunch: true, FillOnly: []string{"k"}})
	if got := Environ(once, "/guard.so", "/second", Options{}); !slices.Equal(got, want) || env[0] != "LD_PRELOAD=old.so" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhyUnproved(t *testing.T) {
	b := built(t, "none")
	for steps, want := range map[string]string{
		"device alloc=1000 write=1000 kill": "",
		"device alloc=1000 write=999":       "it missed the self-test's planted overrun",
		"device managed=1073741000 alloc=8": "there is no memory or address space to spare",
		"device":                            "it saw no allocation",
	} {
		records := t.TempDir()
		run(t, b.environ(records, SelfTestOptions), b.path("program"), steps)
		if got := whyUnproved(mustRead(t, records)); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
	records := t.TempDir()
	run(t, b.environ(records, SelfTestOptions, "NO_VMM=1"), b.path("program"), "device alloc=1000 write=1000")
	if why := whyUnproved(mustRead(t, records)); !strings.Contains(why, "virtual memory management") {
		t.Errorf("on a driver that can't map memory, got %q", why)
	}
	if whyUnproved(mustRead(t, t.TempDir())) == "" {
		t.Error("an empty folder passed for a self-test's")
	}
}

func TestReadOfAnUnfinishedOrForeignFile(t *testing.T) {
	records := t.TempDir()
	write(t, filepath.Join(records, "process-a"), "\x00\x00")
	if got := mustRead(t, records); !reflect.DeepEqual(got, Record{Loaded: true, Processes: 1, NoExitCheck: 1}) {
		t.Errorf("got %+v", got)
	}
	write(t, filepath.Join(records, "process-b"), "\x02")
	if _, err := Read(records); err == nil || !strings.Contains(err.Error(), "process-b: it is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestALogThatIsCutAnywhereReadsAsItsWholeEntries(t *testing.T) {
	b, records := built(t, "none"), t.TempDir()
	run(t, b.environ(records, Options{}), b.path("program"), "device alloc=1000 write=1000 free bad_launch end_with=715")
	files, _ := filepath.Glob(filepath.Join(records, "process-*"))
	all := mustRead(t, records).Trips
	if len(files) != 1 || len(all) != 3 {
		t.Fatalf("got %v in %v", all, files)
	}
	data, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	log := string(data[binary.Size(counts{}):])
	for lost := range len(log) + 1 {
		write(t, files[0], string(data[:len(data)-lost]))
		whole := strings.Count(log[:len(log)-lost], "\n")
		if got := mustRead(t, records).Trips; !slices.Equal(got, all[:whole]) {
			t.Errorf("without the last %d bytes, got %v", lost, got)
		}
	}
}

func TestAnEntryThatCouldNotBeWrittenIsAnError(t *testing.T) {
	b, records := built(t, "none"), t.TempDir()
	run(t, b.environ(records, Options{}), b.path("program"), "device alloc=1000 write=1000 no_more_files")
	if _, err := Read(records); err == nil || !strings.Contains(err.Error(), "could not write") {
		t.Errorf("got %v", err)
	}
}

func TestAPoolIsNamedByItsLibrary(t *testing.T) {
	b, records, xla := built(t, "none"), t.TempDir(), filepath.Join(t.TempDir(), "xla_cuda_plugin.so")
	if err := os.Symlink(b.path("neighbour.so"), xla); err != nil {
		t.Fatal(err)
	}
	run(t, b.environ(records, Options{}, "XLA="+xla), b.path("program"), "device load_xla alloc=8388608 copy_out_at=2048 copy_out_at=4096")
	if r := mustRead(t, records); !r.Pooled || r.PoolSwitch() != "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async" {
		t.Errorf("got %+v", r)
	}
}

func TestTripsInWords(t *testing.T) {
	for trip, want := range map[Trip]string{
		Fault{Error: 700, Kernel: "k"}:      "an access to an illegal address in k",
		Fault{Error: 710}:                   "a GPU fault (error 710)",
		Damage{Size: 1000, Offset: -4}:      "a write at offset -4 of an allocation of 1000 bytes",
		Damage{Size: 8, Freed: true}:        "a write at offset 0 of a freed allocation of 8 bytes",
		FailedLaunch{Error: 1, Kernel: "k"}: "a launch of k that failed with error 1",
	} {
		if got := trip.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
