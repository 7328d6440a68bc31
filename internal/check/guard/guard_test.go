package guard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A build is the guard, the stand-in driver and testdata's programs, all under
// one sanitizer or none.
type build struct{ folder string }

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
		{"-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libcuda.so.1", "testdata/libcuda.c", "-o", b.path("libcuda.so.1")},
		{"-rdynamic", "testdata/program.c", b.path("libcuda.so.1"), "-o", b.path("program")},
		{"-shared", "-fPIC", "testdata/neighbour.c", "-o", b.path("neighbour.so")},
		{"testdata/no_driver.c", "-o", b.path("no_driver")},
	} {
		if out, err := exec.Command("cc", slices.Concat(flags, args, []string{"-Wall", "-pthread", "-ldl"})...).CombinedOutput(); err != nil {
			return b, fmt.Errorf("%w\n%s", err, out)
		}
	}
	return b, compile(b.path("guard.so"), flags...)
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

func trips(all ...Trip) []Trip { return all }

var (
	told      = trips(Fault{Error: IllegalAddress})
	unchecked = trips(Fault{Error: IllegalAddress, Unchecked: true})
	torch     = []string{"PYTORCH_NO_CUDA_MEMORY_CACHING=1"}
)

// Each scenario is steps of testdata/program.c, after one that starts device 0.
// A wanted record leaves out Loaded, a single process, and how the frees were
// divided, which depends on time.
var scenarios = []struct {
	name, steps string
	options     Options
	env         []string
	ending      string
	want        Record
}{
	{name: "a correct program", steps: "alloc=1000 expect_filled=1000 expect_aligned=16 write=0 write=999 sync free",
		want: Record{Guarded: 1}},
	{name: "a large allocation", steps: "alloc=5000001 expect_filled=5000001 write=5000000 write=5000001 free",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 5000001, Offset: 5000001})}},
	{name: "a read past the end", steps: "alloc=1024 read=1024 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "a fault that only a free returns", steps: "alloc=1024 write=1024 free_fails", want: Record{Guarded: 1, Trips: told}},
	{name: "a fault that nobody waits for", steps: "alloc=1024 write=1024", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "a fault with no allocation", steps: "write=8", want: Record{Trips: unchecked}},
	{name: "far after", steps: "alloc=16 read=1000000000", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "far before", steps: "alloc=16 alloc=16 read=-1000000000", want: Record{Guarded: 2, Trips: unchecked}},
	{name: "a write to the slack", steps: "alloc=1000 write=1004 write=1002 free",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 1000, Offset: 1002})}},
	{name: "a write before, never freed", steps: "alloc=1000 write=-9 write=-3",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 1000, Offset: -3})}},
	{name: "a write deep in the padding", steps: "alloc=1000 write=-1000000 free",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 1000, Offset: -1000000})}},
	{name: "a copy from padding to padding", steps: "alloc=16 copy_padding=32",
		want: Record{Guarded: 2, Trips: trips(Damage{Size: 32, Offset: -1})}},
	{name: "a read of the padding is missed", steps: "alloc=1000 read=1000 read=-1 sync", want: Record{Guarded: 1}},
	{name: "a use after free", steps: "alloc=64 free read=0 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "a bad free", steps: "alloc=64 free_fails=8 free free_fails", want: Record{Guarded: 1}},
	{name: "bad sizes", steps: "alloc_fails=0 alloc_fails=-1", want: Record{OutOfMemory: true}},
	{name: "pitched", steps: "pitched=3 write=1535 sync write=1536 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "the kernel of a fault", steps: "alloc=16 write=0 read=16", options: Options{EachLaunch: true},
		want: Record{Guarded: 1, Trips: trips(Fault{IllegalAddress, true, "read"})}},
	{name: "the kernel of damage", steps: "alloc=8 read=0 write=8 read=0 free", options: Options{EachLaunch: true},
		want: Record{Guarded: 1, Trips: trips(Damage{8, 8, "write"})}},
	{name: "a failed launch", steps: "bad_launch sync", want: Record{Trips: trips(FailedLaunch{1, "write"})}},
	{name: "many failed launches leave room for a fault", steps: strings.Repeat("bad_launch ", 20) + "write=8",
		want: Record{Trips: append(slices.Repeat(trips(FailedLaunch{1, "write"}), 6), unchecked...)}},

	{name: "stream-ordered memory lasts until its free is reached", steps: "alloc_async=64 expect_filled=64 free_async write=0 expect_waits=0 sync",
		want: Record{Guarded: 1}},
	{name: "and no longer", steps: "alloc_async=64 free_async sync read=0 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "damage to it", steps: "alloc_async=60 write=60 free_async",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 60, Offset: 60})}},
	{name: "either free takes either allocation", steps: "alloc=8 free_async alloc_async=8 free expect_all_free", want: Record{Guarded: 2}},
	{name: "pending frees do not fill the cap", steps: "churn_async=40 expect_waits=0", want: Record{Guarded: 40}},
	{name: "pools", steps: "from_pool=0 free_async from_pool=1 free_async", want: Record{Guarded: 1, Unguarded: map[Reason]int{Pool: 1}}},

	{name: "managed memory", steps: "managed=64 free own_mapping=2097152", want: Record{Unguarded: map[Reason]int{Managed: 1, OwnMapping: 1}}},
	{name: "the cap", steps: "hoard=40 write=0 free", want: Record{Guarded: 33, Unguarded: map[Reason]int{Cap: 7}}},
	{name: "little memory free", steps: "managed=1000000000 alloc=100 alloc=2097152",
		want: Record{Guarded: 1, Unguarded: map[Reason]int{Managed: 1, MemoryShort: 1}}},
	{name: "memory that is pending is given back", steps: "alloc_async=8 free_async managed=1073741824",
		want: Record{Guarded: 1, Unguarded: map[Reason]int{Managed: 1}}},
	{name: "IPC", steps: "alloc=64 ipc=1 alloc=64 ipc=0", want: Record{Guarded: 1, Unguarded: map[Reason]int{IPC: 1}, IPCRefused: true}},
	{name: "a capture", steps: "stream alloc=60 capture write=60 free alloc_fails=8 alloc_async=8 free_async end_capture alloc=8 free expect_all_free",
		want: Record{Guarded: 2, Unguarded: map[Reason]int{Capture: 1}, Trips: trips(Damage{Size: 60, Offset: 60})}},
	{name: "a capture that ends with its stream", steps: "stream capture destroy_stream alloc=8", want: Record{Guarded: 1}},
	{name: "a capture that never ends", steps: "alloc=8 stream capture", want: Record{Guarded: 1, NoExitCheck: 1}},
	{name: "PyTorch's graph keeps its memory", steps: "stream capture alloc=64 free end_capture sync write=0 sync", env: torch, want: Record{Guarded: 1}},

	{name: "a copy may not reach the padding", steps: "alloc=10 expect_copy_limit=10", want: Record{Guarded: 1}},
	{name: "ranges", steps: "alloc=1000 expect_range=1000", want: Record{Guarded: 1}},
	{name: "peer access", steps: "alloc=8 expect_peer_access=0 peer=1 expect_peer_access=3 alloc=8 expect_peer_access=3 peer=0 expect_peer_access=0",
		want: Record{Guarded: 2}},
	{name: "peer access to a pool", steps: "alloc_async=8 pool_peer expect_peer_access=3", want: Record{Guarded: 1}},
	{name: "a fault on a device that is no longer current", steps: "device=1 alloc=16 expect_in_use=0 write=16 device=0 alloc=16 sync",
		want: Record{Guarded: 2, Trips: unchecked}},
	{name: "a reset", steps: "alloc=16 write=16 reset expect_in_use=0 device alloc=16 free", want: Record{Guarded: 2, Trips: unchecked}},
	{name: "stream-ordered memory outlives a reset", steps: "alloc_async=16 reset device write=0 sync free expect_all_free", want: Record{Guarded: 1}},
	{name: "only the last release", steps: "device alloc=8 release expect_waits=0 write=8 release expect_in_use=0",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 8, Offset: 8})}},
	{name: "a destroyed context", steps: "alloc=8 context alloc=8 write=-1 destroy expect_in_use=2097152",
		want: Record{Guarded: 2, Trips: trips(Damage{Size: 8, Offset: -1})}},

	{name: "dlsym", steps: "alloc_by_dlsym=16 read=16", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "cuGetProcAddress", steps: "alloc_by_proc_address=16 free_by_proc_address read=0", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "threads", steps: "threads=4 sync expect_all_free", want: Record{Guarded: 200}},

	{name: "one stream by two names", steps: "alloc=8 write=0 legacy_stream memset=8", want: Record{Guarded: 1}},
	{name: "one stream of its own", steps: "alloc=8 stream write=0 memset=8 free", want: Record{Guarded: 1}},
	{name: "two streams, and a kill", steps: "alloc=8 write=0 stream memset=8 kill", ending: "signal: killed",
		want: Record{Guarded: 1, SeveralStreams: true, NoExitCheck: 1}},
	{name: "one thread's default stream", steps: "alloc=8 per_thread=1", want: Record{Guarded: 1}},
	{name: "two threads' default streams", steps: "alloc=8 per_thread=2", want: Record{Guarded: 1, SeveralStreams: true}},
	{name: "a graph", steps: "graph", want: Record{SeveralStreams: true}},
	{name: "two processes", steps: "fork=1 alloc=8 write=0", want: Record{Processes: 2, Guarded: 2, SeveralStreams: true}},

	{name: "_exit", steps: "fork alloc=16 write=16 _exit", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "_exit in a signal handler", steps: "alloc=8 _exit_in_handler", ending: "exit status 10", want: Record{Guarded: 1, NoExitCheck: 1}},
	{name: "a child leaves its parent's memory alone", steps: "alloc=8 write=8 fork_and_exit kill", ending: "signal: killed",
		want: Record{Guarded: 1, NoExitCheck: 1}},
	{name: "damage outlasts a kill", steps: "alloc=8 write=8 free kill", ending: "signal: killed",
		want: Record{Guarded: 1, NoExitCheck: 1, Trips: trips(Damage{Size: 8, Offset: 8})}},
	{name: "a cleared environment", steps: "clear_environment alloc=8", want: Record{Guarded: 1}},
}

func TestScenarios(t *testing.T) {
	for sanitizer := range builds {
		t.Run(sanitizer, func(t *testing.T) {
			t.Parallel()
			b := built(t, sanitizer)
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) {
					records := t.TempDir()
					output, ending := run(t, b.environ(records, s.options, s.env...), b.path("program"), "device "+s.steps)
					if output != "" || ending != s.ending {
						t.Errorf("it ended with %q, want %q, and printed:\n%s", ending, s.ending, output)
					}
					got, want := mustRead(t, records), s.want
					want.Loaded, want.Processes = true, max(want.Processes, 1)
					want.Unmapped, want.Recycled = got.Unmapped, got.Recycled
					if !reflect.DeepEqual(got, want) {
						t.Errorf("%s\n got %+v\nwant %+v", s.steps, got, want)
					}
				})
			}
		})
	}
}

func TestStandInAloneMissesASmallOverrun(t *testing.T) {
	b := built(t, "none")
	env := []string{"LD_LIBRARY_PATH=" + b.folder}
	if output, ending := run(t, env, b.path("program"), "device alloc=1024 write=1024 sync write=-0x100000000000 sync=700"); ending != "" {
		t.Errorf("%s: %s", ending, output)
	}
}

func TestBeyondTheBudgetMappingsAreRecycled(t *testing.T) {
	b, records := built(t, "none"), t.TempDir()
	steps := "device spend_budget alloc=50 expect_filled=50 expect_in_use=2097152 write=-1 free " +
		"spend_budget expect_all_free spend_budget managed=1073741824"
	if output, ending := run(t, b.environ(records, Options{}), b.path("program"), steps); ending != "" {
		t.Fatalf("%s: %s", ending, output)
	}
	r := mustRead(t, records)
	if r.Unmapped == 0 || r.Recycled < 3 || r.Unmapped+r.Recycled != r.Guarded || r.OutOfMemory ||
		!slices.Equal(r.Trips, trips(Damage{Size: 50, Offset: -1})) {
		t.Errorf("got %+v", r)
	}
}

// Each scenario begins with so many frees that fills and checks are queued in
// the program's stream. The stand-in runs those kernels at once, and aborts if
// memory is unmapped, or work goes to another stream, before they are waited for.
func TestAProgramThatAllocatesAllTheTime(t *testing.T) {
	cupy := []string{"CORDON_CUPY_UNCACHED=1"}
	for _, s := range []struct {
		setup string
		steps string
		env   []string
		want  []Trip
	}{
		{steps: "alloc=1000 expect_queued=1 expect_filled=1000 write=999 free alloc=3000000 expect_filled=3000000 free"},
		{steps: "alloc=1000 write=1001 free", want: trips(Damage{Size: 1000, Offset: 1001})},
		{steps: "alloc=1000 write=-4096 free", want: trips(Damage{Size: 1000, Offset: -4096})},
		{steps: "alloc=1000 write=-1", want: trips(Damage{Size: 1000, Offset: -1})},
		{steps: "alloc_async=3000001 write=3000001 free_async", want: trips(Damage{Size: 3000001, Offset: 3000001})},
		{steps: "alloc=1000 write=0 free expect_queued=0"},
		{steps: "alloc=1000 write=1001 free alloc=1008 free alloc=1008", want: trips(Damage{Size: 1000, Offset: 1001})},
		{steps: "alloc=1000 write=1001 free stream graph alloc=1008 alloc=1008", want: trips(Damage{Size: 1000, Offset: 1001})},
		{steps: "alloc=1000 write=1001 free reset", want: trips(Damage{Size: 1000, Offset: 1001})},
		{steps: "damage_one_of_many=0", want: trips(Damage{Size: 100, Offset: -1})},
		{steps: "damage_one_of_many=4", want: trips(Damage{Size: 100, Offset: -1})},
		{steps: "until_refilled=100 write=99 free"},
		{steps: "until_refilled=20 pause_ms=200 free"}, // which leaves time to check all the padding that was filled
		{steps: "until_refilled=1 write=100 free", want: trips(Damage{Size: 100, Offset: 100})},
		{steps: "until_refilled=1 write=-1", want: trips(Damage{Size: 100, Offset: -1})},
		{steps: "until_refilled=1 alloc=104 expect_filled=104 write=103 free alloc=97 write=97", want: trips(Damage{Size: 97, Offset: 97})},
		{steps: "until_refilled=20 stream write=0 alloc=100 expect_queued=0 expect_filled=100 free"},
		{steps: "alloc=1024 write=1024 free_fails", want: told},
		{steps: "expect_frees_wait=1"},
		{steps: "expect_frees_wait=0", env: cupy},
		{steps: "alloc=8 stream write=0 expect_queued=0 free alloc=8 expect_queued=0"},
		{steps: "alloc=8 stream free_async expect_queued=0"},
		{setup: "stream", steps: "alloc=8 destroy_stream expect_queued=0 alloc=8 expect_queued=0"},
		{steps: "alloc=8 device=1 write=0 expect_queued=0"},
		{steps: "alloc=8 stream capture expect_queued=0 end_capture"},
		{steps: "alloc=8 free expect_all_free"},
		{steps: "alloc=8 reset device alloc=8 expect_queued=0 write=0 free"},
		{steps: "threads=4 sync"},
	} {
		for sanitizer := range builds {
			b, records := built(t, sanitizer), t.TempDir()
			output, ending := run(t, b.environ(records, Options{}, s.env...), b.path("program"), "device "+s.setup+" until_queued "+s.steps)
			if r := mustRead(t, records); !slices.Equal(r.Trips, s.want) || ending != "" {
				t.Errorf("%s (%s): it printed %q, ended with %q and recorded %+v", s.steps, sanitizer, output, ending, r)
			}
		}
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
	}
	once := Environ(env, "/guard.so", "/first", Options{EachLaunch: true})
	if got := Environ(once, "/guard.so", "/second", Options{}); !slices.Equal(got, want) || env[0] != "LD_PRELOAD=old.so" {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCheckSelfTest(t *testing.T) {
	b := built(t, "none")
	for steps, want := range map[string]string{
		"device alloc=1000 write=1000 kill": "<nil>",
		"device alloc=1000 write=999":       "it missed the self-test's planted overrun",
		"device managed=1000 write=1000":    "it left the self-test's buffer unguarded: map[managed:1]",
		"device":                            "it saw no allocation",
	} {
		records := t.TempDir()
		run(t, b.environ(records, SelfTestOptions), b.path("program"), steps)
		if got := fmt.Sprint(CheckSelfTest(mustRead(t, records))); got != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
	if CheckSelfTest(mustRead(t, t.TempDir())) == nil {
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
	if _, err := Read(records); err == nil || !strings.Contains(err.Error(), "process-b is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestTripsInWords(t *testing.T) {
	for trip, want := range map[Trip]string{
		Fault{Error: 700, Kernel: "k"}:      "an access to an illegal address in k",
		Fault{Error: 710}:                   "a GPU fault (error 710)",
		Damage{Size: 1000, Offset: -4}:      "a write at offset -4 of an allocation of 1000 bytes",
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
