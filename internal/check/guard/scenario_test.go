package guard

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func trips(all ...Trip) []Trip { return all }

var (
	told      = trips(Fault{Error: IllegalAddress})
	unchecked = trips(Fault{Error: IllegalAddress, Unchecked: true})

	sharedWhole = []string{"a GPU that may use some of another's memory may use all of it"}
)

// many stands for a number of allocations that depends on time.
const many = -1

// Each scenario is steps of testdata/program.c, after one that starts device 0.
// A wanted record leaves out Loaded, a single process, and how the frees were
// divided, which depends on time.
var scenarios = []struct {
	name, steps string
	options     Options
	env         []string
	ending      string
	plainOnly   bool // the host's sanitizers don't allow it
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
	{name: "bad sizes", steps: "alloc_fails=0 alloc_fails=-1", want: Record{OutOfMemory: true, Unfaithful: []string{"allocations take more memory, and memory ran out"}}},
	{name: "pitched", steps: "pitched=3 write=1535 sync write=1536 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "the kernel of a fault", steps: "alloc=16 write=0 read=16", options: Options{EachLaunch: true},
		want: Record{Guarded: 1, Trips: trips(Fault{IllegalAddress, true, "read"})}},
	{name: "the kernel of damage", steps: "alloc=8 read=0 write=8 read=0 free", options: Options{EachLaunch: true},
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 8, Offset: 8, Kernel: "write"})}},
	{name: "a failed launch", steps: "bad_launch sync", want: Record{Trips: trips(FailedLaunch{1, "write"})}},
	{name: "many failed launches leave room for a fault", steps: strings.Repeat("bad_launch ", 20) + "write=8",
		want: Record{Trips: append(slices.Repeat(trips(FailedLaunch{1, "write"}), 6), unchecked...)}},

	{name: "errors that end a context", steps: "end_with=721", want: Record{Trips: trips(Fault{Error: 721, Unchecked: true})}},
	{name: "and one with a low number", steps: "end_with=226", want: Record{Trips: trips(Fault{Error: 226, Unchecked: true})}},
	{name: "no allocation after a fault", steps: "spend_budget write=0x10000000 sync=700 alloc_fails=100", want: Record{Guarded: many, Trips: told}},
	{name: "the driver's alignment", steps: "alloc=1004 expect_aligned=512 write=1023", options: Options{Aligned: true},
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 1004, Offset: 1023})}},

	{name: "stream-ordered memory lasts until its free", steps: "alloc_async=64 expect_filled=64 write=0 free_async expect_waits=0 sync",
		want: Record{Guarded: 1}},
	{name: "a write after it in the same stream", steps: "alloc_async=64 write=9 free_async write=3",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 64, Offset: 3, Freed: true})}},
	{name: "a read after it and a wait", steps: "alloc_async=64 free_async sync read=0 sync=700", want: Record{Guarded: 1, Trips: told}},
	{name: "damage to it", steps: "alloc_async=60 write=60 free_async",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 60, Offset: 60})}},
	{name: "either free takes either allocation", steps: "alloc=8 free_async alloc_async=8 free expect_all_free", want: Record{Guarded: 2}},
	{name: "pending frees do not fill the cap", steps: "churn_async=40 expect_waits=0", want: Record{Guarded: 40}},
	{name: "pools", steps: "from_pool=0 free_async from_pool=1 free_async", want: Record{Guarded: 1, Unguarded: map[Reason]int{Pool: 1}}},

	{name: "pinned memory and graphs", steps: "pinned=8 graph_allocations alloc=8", want: Record{Guarded: 1, Unguarded: map[Reason]int{Pinned: 1, Graph: 2}}},
	{name: "managed memory", steps: "managed=64 free own_mapping=2097152", want: Record{Unguarded: map[Reason]int{Managed: 1, OwnMapping: 1}}},
	{name: "the cap", steps: "hoard=40 write=0 free", want: Record{Guarded: 33, Unguarded: map[Reason]int{Cap: 7}}},
	{name: "memory that runs short", steps: "alloc=1 managed=1000000000 alloc=100 alloc=2097152",
		want: Record{Guarded: 2, Unguarded: map[Reason]int{Managed: 1, MemoryShort: 1}}},
	{name: "little memory from the start", steps: "managed=1000000000 alloc=100", want: Record{Guarded: 1, Unguarded: map[Reason]int{Managed: 1}}},
	{name: "little address space", steps: "spend_budget hoard=20 reserve_gib=7 alloc=16 read=16", env: []string{"ADDRESS_GIB=8"},
		want: Record{Guarded: many, Trips: unchecked}},
	{name: "addresses that are held are given back", steps: "spend_budget reserve_gib=580", env: []string{"ADDRESS_GIB=600"}, plainOnly: true,
		want: Record{Guarded: many}},
	{name: "memory that is pending is given back", steps: "alloc_async=8 free_async managed=1073741824",
		want: Record{Guarded: 1, Unguarded: map[Reason]int{Managed: 1}}},
	{name: "IPC", steps: "alloc=64 ipc=1 alloc=64 ipc=0", want: Record{Guarded: 1, Unguarded: map[Reason]int{IPC: 1}, IPCRefused: true,
		Unfaithful: []string{"memory can't be shared with another process"}}},
	{name: "an allocation ruins a capture", steps: "stream capture alloc_fails=8 end_capture=901 alloc=8", want: Record{Guarded: 1}},
	{name: "so does a free", steps: "stream alloc=60 capture free_fails end_capture=901 write=60 free expect_all_free",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 60, Offset: 60})}},
	{name: "what a capture allows", steps: "stream alloc_async=8 capture write=0 free_async alloc_async=8 free_async end_capture expect_all_free",
		want: Record{Guarded: 1, Unguarded: map[Reason]int{Capture: 1}}},
	{name: "a capture that a reset ends", steps: "stream capture reset device legacy_stream alloc=8 write=8",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 8, Offset: 8})}},
	{name: "a capture that ends with its stream", steps: "stream capture destroy_stream alloc=8", want: Record{Guarded: 1}},
	{name: "a capture that never ends", steps: "alloc=8 stream capture", want: Record{Guarded: 1, NoExitCheck: 1}},

	{name: "allocations and frees behind held work", steps: "stream alloc=8 hold write=0 alloc=8 write=0 churn_sizes=200 let_go sync",
		want: Record{Guarded: 202}},
	{name: "a wait for a second stream", steps: "stream alloc_async=8 free_async hold graph stream alloc=8 write=0 sync_stream let_go",
		want: Record{Guarded: 2, SeveralStreams: true}},
	{name: "a free beside a busy stream", steps: "alloc_async=8 hold write=0 stream free_async write=0 alloc_async=8 write=0 let_go",
		want: Record{Guarded: 2, SeveralStreams: true, Unfaithful: []string{"memory that is freed while another stream is at work is not reused as soon"}}},
	{name: "a free beside an idle one", steps: "alloc_async=8 write=0 stream free_async", want: Record{Guarded: 1, SeveralStreams: true}},
	{name: "a free waits for a launch with no context", steps: "stream alloc=8 no_context write=0 device free expect_waits=1", want: Record{Guarded: 1}},
	{name: "a stream of another context", steps: "context stream device alloc_async=8 write=8 free_async",
		want: Record{Guarded: 1, Trips: trips(Damage{Size: 8, Offset: 8})}},

	{name: "a pool's use", steps: "alloc=8 alloc_async=70 alloc_async=30 expect_pool_used=100 free_async expect_pool_used=70 " +
		"expect_pool_peak=100 reset_pool_peak expect_pool_peak=70", want: Record{Guarded: 3}},
	{name: "a pool's reserve", steps: "expect_pool_reserves=0 alloc_async=70 expect_pool_reserves=70 expect_pool_reserves=70",
		want: Record{Guarded: 1, Unfaithful: []string{"the memory that a pool has reserved is an estimate"}}},
	{name: "attributes", steps: "spend_budget alloc=100 expect_attributes=0 free alloc_async=100 expect_attributes=1", want: Record{Guarded: many}},
	{name: "no copy may reach the padding", steps: "alloc=1001 expect_copy_limit=1001", want: Record{Guarded: 1}},

	{name: "shared memory", steps: "alloc=8 expect_static_fills=8 expect_dynamic_fills=0 shared_bytes=4 expect_dynamic_fills=8",
		want: Record{Guarded: 1, Filled: []string{"show_dynamic_shared", "show_static_shared"}}},
	{name: "with no fill", steps: "alloc=8 expect_static_fills=0", options: Options{NoFill: true}, want: Record{Guarded: 1}},
	{name: "with a fill for some", steps: "alloc=8 shared_bytes=4 expect_static_fills=0 expect_dynamic_fills=8",
		options: Options{FillOnly: []string{"show", "show_dynamic_shared"}}, want: Record{Guarded: 1, Filled: []string{"show_dynamic_shared"}}},
	{name: "with another stream busy", steps: "alloc=8 hold write=0 stream expect_static_fills=0 let_go expect_static_fills=8",
		want: Record{Guarded: 1, SeveralStreams: true, Filled: []string{"show_static_shared"}}},

	{name: "arrays in a pool", steps: "alloc=8388608 copy_out_at=0 copy_out_at=2048 copy_out_at=4096", want: Record{Guarded: 1, Pooled: true}},
	{name: "an array in parts", steps: "alloc=8388608 copy_out_at=0 copy_out_at=1024 copy_out_at=2048 copy_out_at=3072", want: Record{Guarded: 1}},

	{name: "ranges", steps: "alloc=1000 expect_range=1000", want: Record{Guarded: 1}},
	{name: "peer access", steps: "alloc=8 expect_peer_access=0 peer=1 expect_peer_access=3 alloc=8 expect_peer_access=3 peer=0 expect_peer_access=0",
		want: Record{Guarded: 2, Unfaithful: sharedWhole}},
	{name: "peer access to a pool", steps: "alloc_async=8 pool_peer expect_peer_access=3", want: Record{Guarded: 1, Unfaithful: sharedWhole}},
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
	{name: "variables with the hooks' names", steps: "alloc_by_namesake=16 read=16", want: Record{Guarded: 1, Trips: unchecked}},
	{name: "deep binding", steps: "load_deeply", plainOnly: true, want: Record{Unguarded: map[Reason]int{DeepBinding: 1}}},
	{name: "threads", steps: "threads=4 sync expect_all_free", want: Record{Guarded: 200}},
	{name: "threads whose stream is never idle", steps: "alloc=8 threads_beside_launch=4", want: Record{Guarded: 201}},

	{name: "one stream by two names", steps: "alloc=8 write=0 legacy_stream memset=8", want: Record{Guarded: 1}},
	{name: "one stream of its own", steps: "alloc=8 stream write=0 memset=8 free", want: Record{Guarded: 1}},
	{name: "two streams, and a kill", steps: "alloc=8 write=0 stream memset=8 kill", ending: "signal: killed",
		want: Record{Guarded: 1, SeveralStreams: true, NoExitCheck: 1}},
	{name: "one thread's default stream", steps: "alloc=8 per_thread=1", want: Record{Guarded: 1}},
	{name: "two threads' default streams", steps: "alloc=8 per_thread=2", want: Record{Guarded: 1, SeveralStreams: true}},
	{name: "a graph", steps: "graph", want: Record{SeveralStreams: true}},
	{name: "two processes", steps: "fork=1 alloc=8 write=0", want: Record{Processes: 2, Guarded: 2, SeveralStreams: true}},

	{name: "_exit", steps: "fork alloc=16 write=16 _exit", want: Record{Processes: 2, Guarded: 1, Trips: unchecked}},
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
				if s.plainOnly && sanitizer != "none" {
					continue
				}
				t.Run(s.name, func(t *testing.T) {
					records := t.TempDir()
					output, ending := run(t, b.environ(records, s.options, s.env...), b.path("program"), "device "+s.steps)
					if output != "" || ending != s.ending {
						t.Errorf("it ended with %q, want %q, and printed:\n%s", ending, s.ending, output)
					}
					got, want := mustRead(t, records), s.want
					want.Loaded, want.Processes = true, max(want.Processes, 1)
					want.Unmapped, want.Recycled = got.Unmapped, got.Recycled
					if want.Guarded == many {
						want.Guarded = max(got.Guarded, 1)
					}
					if !reflect.DeepEqual(got, want) {
						t.Errorf("%s\n got %+v\nwant %+v", s.steps, got, want)
					}
				})
			}
		})
	}
}

// Each scenario begins with so many frees that slots are reused, and their checks put off.
func TestAProgramThatAllocatesAllTheTime(t *testing.T) {
	after := trips(Damage{Size: 1000, Offset: 1001})
	for steps, want := range map[string][]Trip{
		"alloc=1000 expect_filled=1000 write=999 free alloc=3000000 expect_filled=3000000 free": nil,
		"threads=4 sync expect_all_free": nil,
		"managed=1073741824":             nil,
		"churn_sizes=100":                nil,

		"alloc=1000 write=1001 free":                                        after,
		"alloc=1000 write=1001 free alloc=1000 free alloc=1000":             after,
		"alloc=1000 write=1001 free alloc=1008 alloc=1008 hoard=9":          after,
		"alloc=1000 write=1001 free reset":                                  after,
		"alloc=1000 write=1001 free managed=1073741824":                     after,
		"hold alloc_async=1000 write=1001 free_async churn_sizes=60 let_go": after,

		"alloc=1000 write=-4096 free":                  trips(Damage{Size: 1000, Offset: -4096}),
		"alloc=1000 write=-1":                          trips(Damage{Size: 1000, Offset: -1}),
		"alloc_async=3000001 write=3000001 free_async": trips(Damage{Size: 3000001, Offset: 3000001}),
		"damage_one_of_many=0":                         trips(Damage{Size: 100, Offset: -1}),
		"damage_one_of_many=4":                         trips(Damage{Size: 100, Offset: -1}),
		"alloc=1024 write=1024 free_fails":             told,

		"until_filled_ahead=100 write=99 free":                                              nil,
		"until_filled_ahead=20 pause_ms=200 free":                                           nil, // which leaves time to check all the padding
		"until_filled_ahead=20 stream write=0":                                              nil,
		"until_filled_ahead=1 write=100 free":                                               trips(Damage{Size: 100, Offset: 100}),
		"until_filled_ahead=1 alloc=104 expect_filled=104 write=103 free alloc=97 write=97": trips(Damage{Size: 97, Offset: 97}),
	} {
		for sanitizer := range builds {
			b, records := built(t, sanitizer), t.TempDir()
			output, ending := run(t, b.environ(records, Options{}), b.path("program"), "device spend_budget "+steps)
			r := mustRead(t, records)
			if !slices.Equal(r.Trips, want) || ending != "" || r.Unmapped == 0 || r.Recycled == 0 || r.OutOfMemory {
				t.Errorf("%s (%s): it printed %q, ended with %q and recorded %+v", steps, sanitizer, output, ending, r)
			}
		}
	}
}
