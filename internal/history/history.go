// Package history remembers, on one machine, how tests behaved: what failed,
// how long each took and how much GPU memory it used. It only ever steers and
// warns; no verdict depends on it.
package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	version  = 1
	fileName = "history.json"
	keptRuns = 10 // of each selection: a collapse is still news for five runs
)

// History is the content of the file.
type History struct {
	Version int               `json:"version"`
	Tests   map[string]Test   `json:"tests"`  // by id
	Failed  map[string]bool   `json:"failed"` // by id without a tool
	Runs    map[string][]Size `json:"runs"`   // by selection
}

// Test is how a test last behaved.
type Test struct {
	Duration result.Seconds  `json:"s,omitempty"`         // in a process of its own
	Batched  *result.Seconds `json:"batched_s,omitempty"` // in a batch, if it has been in one
	Memory   int64           `json:"gpu_bytes,omitempty"`
	// SeveralStreams is set if the guard saw it use more than one.
	SeveralStreams bool `json:"several_streams,omitempty"`
}

// Length returns how long the test takes, in a batch or not, as far as is known.
func (t Test) Length(batched bool) time.Duration {
	if t.Batched != nil && (batched || t.Duration == 0) {
		return t.Batched.Duration()
	}
	return t.Duration.Duration()
}

// Work returns how long the test is known to take, without the start of a process.
func (t Test) Work() time.Duration {
	if t.Batched == nil {
		return 0
	}
	return min(*t.Batched, cmp.Or(t.Duration, *t.Batched)).Duration()
}

// Size is how much a run did.
type Size struct {
	Tests    int            `json:"tests"`
	Duration result.Seconds `json:"s"` // the sum over its tests
}

// errDamaged marks a file that Update may set aside.
var errDamaged = errors.New("is damaged")

// Load reads the history in dir. With an error, it returns an empty one.
func Load(dir string) (*History, error) {
	empty := func() *History {
		return &History{Version: version, Tests: map[string]Test{}, Failed: map[string]bool{}, Runs: map[string][]Size{}}
	}
	h, path := empty(), filepath.Join(dir, fileName)
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return h, nil
	case err != nil:
		return h, err
	case json.Unmarshal(data, h) != nil || h.Tests == nil || h.Failed == nil || h.Runs == nil:
		return empty(), fmt.Errorf("%s %w; it will be set aside as %s.damaged", path, errDamaged, fileName)
	case h.Version > version:
		return empty(), fmt.Errorf("%s is from a newer cordon, and is left alone", path)
	}
	return h, nil
}

// Update adds a run to the history in dir. The selection names what the run was
// asked for; it is empty if the run's size says nothing, as when it was cut short.
// The outdated ids no longer count as failed.
func Update(dir string, run *result.Run, selection string, outdated []string) error {
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_EX) // without locks, one of two runs is forgotten

	path := filepath.Join(dir, fileName)
	h, err := Load(dir)
	if errors.Is(err, errDamaged) {
		err = os.Rename(path, path+".damaged")
	}
	if err != nil {
		return err
	}
	h.noteFailures(run, outdated)
	h.noteCosts(run.Tests)
	if selection != "" {
		runs := h.Runs[selection]
		h.Runs[selection] = slices.Concat(runs[max(0, len(runs)+1-keptRuns):], []Size{SizeOf(run.Tests)})
	}
	return atomicfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(h) })
}

// WholeGPU is the memory remembered for a test that ran out of it beside
// others, and whose own use could not be measured.
const WholeGPU = 1 << 50

// noteFailures remembers each test that made the run red, or may have.
func (h *History) noteFailures(run *result.Run, outdated []string) {
	for _, id := range outdated {
		delete(h.Failed, id)
	}
	for _, r := range run.Tests {
		if r.Status != result.NotRun {
			delete(h.Failed, r.BaseID())
		}
	}
	maps.Copy(h.Failed, Failures(run))
}

// Failures returns the base ids of the tests that made a run red, or may have.
func Failures(run *result.Run) map[string]bool {
	suspected, failed := map[string]bool{}, map[string]bool{}
	for _, in := range run.Incidents {
		for _, id := range in.Suspects {
			suspected[id] = suspected[id] || !in.Warning
		}
	}
	for _, r := range run.Tests {
		if run.Fails(r.Status) || suspected[r.ID] {
			failed[lastingID(r)] = true
		}
	}
	return failed
}

// lastingID returns a test's base id or, if that will differ in the next run, the
// part before its parameters.
func lastingID(r result.Result) string {
	function, _, parametrized := strings.Cut(r.Name, "[")
	if parametrized && r.HasChangingID() {
		return r.Suite + "::" + function
	}
	return r.BaseID()
}

// noteCosts remembers the time and the GPU memory that each test took.
func (h *History) noteCosts(tests []result.Result) {
	for _, r := range tests {
		if !r.Status.Ran() {
			continue
		}
		t, peak, starved := h.Tests[r.ID], int64(0), false
		for _, a := range r.Attempts {
			starved = starved || a.Signs.Has(result.Crowded) && a.Complaints.Has(result.OutOfMemory)
			if !a.Counts() {
				continue
			}
			if a.Shared() {
				t.Batched = &a.Duration
			} else {
				t.Duration, peak = a.Duration, max(peak, a.PeakMemory)
			}
			if a.Screening != nil && !a.Shared() {
				t.SeveralStreams = a.Screening.SeveralStreams
			}
		}
		switch {
		case starved && (peak == 0 || peak <= t.Memory):
			t.Memory = WholeGPU // what was known did not keep room for it
		case peak > 0 && t.Memory != WholeGPU:
			t.Memory = peak
		}
		h.Tests[r.ID] = t
	}
}

// SizeOf measures a run.
func SizeOf(tests []result.Result) (s Size) {
	for _, r := range tests {
		if r.Status.Ran() {
			s.Tests++
			s.Duration += r.Duration
		}
	}
	return s
}

// Collapse returns a warning if a run did far less than is usual for its selection.
func (h *History) Collapse(selection string, now Size) string {
	const noticeable = 10 // seconds: below this, times swing by themselves
	earlier := slices.Clone(h.Runs[selection])
	if len(earlier) == 0 {
		return ""
	}
	slices.SortFunc(earlier, func(a, b Size) int { return a.Tests - b.Tests })
	if usual := earlier[len(earlier)/2].Tests; 2*now.Tests < usual {
		return fmt.Sprintf("only %d tests ran, but this command usually runs %d", now.Tests, usual)
	}
	slices.SortFunc(earlier, func(a, b Size) int { return int(a.Duration - b.Duration) })
	if usual := earlier[len(earlier)/2].Duration; usual > noticeable && 10*now.Duration < usual {
		return fmt.Sprintf("the tests took %.1fs in all, but usually take %.0fs: are they still doing their work?", now.Duration, usual)
	}
	return ""
}
