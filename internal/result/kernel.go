package result

import (
	"cmp"
	"slices"
)

// Kernel is one compiled kernel. Each instance of a template is one, and so is each
// variant that is compiled at run time.
type Kernel struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`     // demangled, with its parameters
	Template string `json:"template,omitempty"` // the name alone, which its instances share
	File     string `json:"file,omitempty"`     // the program or library that holds it, unless it is compiled at run time
	// Own is set if it is the project's. Of any other, no more is known than the above.
	Own          bool   `json:"own,omitempty"`
	Fingerprint  string `json:"fingerprint,omitempty"` // empty if its code could not be read
	SharedMemory bool   `json:"shared_memory,omitempty"`
	Variables    bool   `json:"-"` // it uses a __device__ variable
	// Wanted has the tools that --sanitize set out to check it with.
	Wanted Set[string] `json:"wanted,omitempty"`

	// The rest follows from the run's results.
	Tests     []string    `json:"tests,omitempty"` // the ids of those that launched it
	Changed   Difference  `json:"changed,omitempty"`
	CheckedBy Set[string] `json:"checked_by,omitempty"`
}

// Unreached returns the tools that were to check the kernel, and did not.
func (k Kernel) Unreached() Set[string] { return k.Wanted.Without(k.CheckedBy...) }

// HasFailedTest reports whether a test that launched the kernel is red. The results are given by id.
func (k Kernel) HasFailedTest(results map[string]*Result) bool {
	return slices.ContainsFunc(k.Tests, func(id string) bool { return results[id] != nil && results[id].Status.Red() })
}

// Difference says why a kernel counts as changed since the baseline.
type Difference string

// The differences.
const (
	NoBaseline    Difference = "no-baseline"
	NoFingerprint Difference = "no-fingerprint"
	NewCode       Difference = "code"
	NewTest       Difference = "new-test"
	NewLaunch     Difference = "launch"
	NotCleared    Difference = "not-cleared"
)

// Launch is one way in which a kernel was launched.
type Launch struct {
	Grid        string `json:"grid"`  // as 4x1x1
	Block       string `json:"block"` // likewise
	SharedBytes int    `json:"shared_bytes,omitempty"`
	// Sizes is a hash of the small whole numbers among its arguments, and of the sizes of
	// the allocations that the others point into. It is known only under the guard.
	Sizes  string `json:"sizes,omitempty"`
	Uneven int    `json:"uneven,omitempty"` // how many of those are no multiple of a warp
}

// Launched is what one test launched.
type Launched struct {
	Kernels []Use `json:"kernels"`
	// Incomplete says why it may have launched others too.
	Incomplete   string `json:"incomplete,omitempty"`
	Asynchronous bool   `json:"asynchronous,omitempty"` // it had work that a wait could be missing for
	// SharedProcess is set if other tests ran in its process. What is done once in a
	// process, such as tuning, then counts for whichever came first.
	SharedProcess bool `json:"shared_process,omitempty"`
}

// Use is a test's launches of one kernel.
type Use struct {
	Kernel   string     `json:"kernel"`             // its id
	Launches []Launch   `json:"launches,omitempty"` // if it is the project's
	Changed  Difference `json:"changed,omitempty"`
}

// Check is what came of running a test under one tool of --sanitize.
type Check struct {
	Tool    string   `json:"tool"`
	Kernels []string `json:"kernels,omitempty"` // the ids of the project's that it launched there
	Failure string   `json:"failure,omitempty"` // why it does not count
}

// HasCheck reports whether the test was checked with a tool.
func (r Result) HasCheck(tool string) bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Tool == tool && c.Failure == "" })
}

// HidesLaunches reports whether the test ran, and may have launched kernels that are not known.
func (r Result) HidesLaunches() bool { return r.Launched != nil && r.Launched.Incomplete != "" }

// Recording is the launches of one attempt's processes, as they were logged.
type Recording struct {
	Periods    []Period
	Incomplete string // why it may lack some
}

// Period is a part of a process's life, which ends where a test begins.
type Period struct {
	// Boundary is the line that the framework printed at its start. It is empty for a process's first.
	Boundary     string
	Launches     []KernelLaunch
	Asynchronous bool
	Unknown      bool // a kernel was launched whose loading was not seen
	Misaligned   bool // the driver refused an allocation that a checker had aligned less than CUDA promises
}

// Has reports whether something holds of any period. The recording may be nil.
func (r *Recording) Has(holds func(Period) bool) bool {
	return r != nil && slices.ContainsFunc(r.Periods, holds)
}

// KernelLaunch is an entry of a [Recording].
type KernelLaunch struct {
	Kernel *Kernel
	Launch
}

// Join returns the recording of two processes together. Either may be nil.
func (r *Recording) Join(other *Recording) *Recording {
	if r == nil || other == nil {
		return cmp.Or(r, other)
	}
	return &Recording{Periods: slices.Concat(r.Periods, other.Periods), Incomplete: cmp.Or(r.Incomplete, other.Incomplete)}
}

// KernelsOf returns each of the described kernels once, by name, with all that the
// results say of it. A kernel that nothing launched is left out if its namesake was
// launched, since programs may each have a copy of their own.
func KernelsOf(described []Kernel, results []Result) []Kernel {
	var all []Kernel
	place := map[string]int{}
	for _, k := range described {
		if i, seen := place[k.ID]; seen {
			all[i].Wanted = all[i].Wanted.With(k.Wanted...)
			continue
		}
		place[k.ID], all = len(all), append(all, k)
	}
	launched := map[string]bool{}
	for _, r := range results {
		for _, use := range cmp.Or(r.Launched, &Launched{}).Kernels {
			if i, known := place[use.Kernel]; known {
				k := &all[i]
				k.Tests, k.Changed, launched[k.Name] = append(k.Tests, r.ID), cmp.Or(k.Changed, use.Changed), true
			}
		}
		for _, check := range r.Checks {
			for _, id := range check.Kernels {
				if i, known := place[id]; known {
					all[i].CheckedBy = all[i].CheckedBy.With(check.Tool)
				}
			}
		}
	}
	all = slices.DeleteFunc(all, func(k Kernel) bool { return len(k.Tests) == 0 && launched[k.Name] })
	slices.SortFunc(all, func(a, b Kernel) int {
		return cmp.Or(cmp.Compare(a.Template, b.Template), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return slices.CompactFunc(all, func(a, b Kernel) bool { return len(a.Tests) == 0 && a.Name == b.Name })
}
