package html

import (
	"fmt"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// maxRows is more tests than one GPU runs at once. Only the lane of tests with
// no GPU, merged from many hosts, can reach it; there, bars then overlap.
const maxRows = 64

// lane is what ran on one GPU.
type lane struct {
	Name string `json:"name"`
	UUID string `json:"uuid,omitempty"`
	Rows int    `json:"rows"`
	// Each bar is a test's index, its row, its start and length in
	// milliseconds, and an index into result.Statuses, or -1 for an attempt
	// that only served to explain another.
	Bars [][5]int64 `json:"bars"`

	last []*result.Attempt // in each row
}

func lanesOf(run *result.Run) []*lane {
	type visit struct {
		test int
		*result.Attempt
	}
	var visits []visit
	for i := range run.Tests {
		for j := range run.Tests[i].Attempts {
			if a := &run.Tests[i].Attempts[j]; !a.Start.IsZero() {
				visits = append(visits, visit{i, a})
			}
		}
	}
	slices.SortStableFunc(visits, func(a, b visit) int { return a.Start.Compare(b.Start) })

	var lanes []*lane
	byUUID := map[string]*lane{}
	laneOf := func(uuid, model string) *lane {
		if byUUID[uuid] == nil {
			l := &lane{Name: explain.Name(fmt.Sprintf("GPU %d %s", len(lanes), model)), UUID: uuid}
			if uuid == "" {
				l.Name = "No GPU"
			}
			byUUID[uuid], lanes = l, append(lanes, l)
		}
		return byUUID[uuid]
	}
	for _, gpu := range run.GPUs {
		laneOf(gpu.UUID, gpu.Name)
	}
	for _, v := range visits {
		gpus := v.GPUs
		if len(gpus) == 0 {
			gpus = []string{""}
		}
		for _, uuid := range gpus {
			l := laneOf(uuid, "")
			l.Bars = append(l.Bars, [5]int64{
				int64(v.test), int64(l.place(v.Attempt)),
				v.Start.Sub(visits[0].Start).Milliseconds(), v.Duration.Duration().Milliseconds(),
				int64(slices.Index(result.Statuses, colorOf(&run.Tests[v.test], v.Attempt))),
			})
		}
	}
	return slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.Bars) == 0 })
}

// place returns the row for a, which starts no sooner than any placed before.
// Slots can't serve as rows: they move between GPUs, and repeat across hosts.
func (l *lane) place(a *result.Attempt) int {
	// The tests of a batch share a process, and may share its times.
	row := slices.IndexFunc(l.last, func(last *result.Attempt) bool { return a.Batch && last.Batch && last.Slot == a.Slot })
	if row < 0 {
		row = slices.IndexFunc(l.last, func(last *result.Attempt) bool {
			// Durations are kept to the millisecond.
			return a.Start.Sub(last.Start) >= last.Duration.Duration()-time.Millisecond
		})
	}
	switch {
	case row < 0 && l.Rows < maxRows:
		row, l.last = l.Rows, append(l.last, nil)
		l.Rows++
	case row < 0:
		row = len(l.Bars) % maxRows
	}
	l.last[row] = a
	return row
}

// colorOf returns the status to draw an attempt as, or none.
func colorOf(r *result.Result, a *result.Attempt) result.Status {
	switch {
	case !a.Counts():
		return ""
	case len(r.Attempts) == 1 || a.Red() && r.Status == result.Flaky:
		return r.Status
	case a.Red() && !a.Status.Red():
		return result.Failed
	case r.Status.Red() && !slices.ContainsFunc(r.Attempts, result.Attempt.Red):
		return r.Status // blamed for an Xid, or left unchecked
	}
	return a.Status
}
