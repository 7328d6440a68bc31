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
	// Batches is set if it has the bars of tests that shared a process.
	Batches bool `json:"batches,omitempty"`
	// Each bar is a test's index, its row, its start and length in
	// milliseconds, and an index into result.Statuses, or -1 for an attempt
	// that only served to confirm or explain a result.
	Bars [][5]int64 `json:"bars"`

	last []placed // in each row
}

// placed is an attempt, and where its bar ends.
type placed struct {
	*result.Attempt
	end time.Time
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
			row, start := l.place(v.Attempt)
			l.Bars = append(l.Bars, [5]int64{
				int64(v.test), int64(row), start.Sub(visits[0].Start).Milliseconds(), lengthOf(v.Attempt).Milliseconds(),
				int64(slices.Index(result.Statuses, colorOf(&run.Tests[v.test], v.Attempt))),
			})
		}
	}
	return slices.DeleteFunc(lanes, func(l *lane) bool { return len(l.Bars) == 0 })
}

// place returns the row and start of the bar for a, which starts no sooner than any placed
// before. Slots can't serve as rows: they move between GPUs, and repeat across hosts.
func (l *lane) place(a *result.Attempt) (row int, start time.Time) {
	// The tests of a batch all have the start of their process, so each is put after the last.
	row = slices.IndexFunc(l.last, func(last placed) bool {
		return a.Shared() && last.Shared() && last.Slot == a.Slot && last.Start.Equal(a.Start)
	})
	if row >= 0 {
		start, l.Batches = l.last[row].end, true
	} else {
		row, start = l.freeRow(a.Start), a.Start
	}
	l.last[row] = placed{a, start.Add(lengthOf(a))}
	return row, start
}

func (l *lane) freeRow(start time.Time) int {
	// Durations are kept to the millisecond.
	if row := slices.IndexFunc(l.last, func(last placed) bool { return last.end.Sub(start) <= time.Millisecond }); row >= 0 {
		return row
	}
	if l.Rows == maxRows {
		return len(l.Bars) % maxRows
	}
	l.last = append(l.last, placed{})
	l.Rows++
	return l.Rows - 1
}

// lengthOf undoes the rounding error of seconds, which would make a bar 1 ms shorter than its test.
func lengthOf(a *result.Attempt) time.Duration {
	return a.Duration.Duration().Round(time.Millisecond)
}

// colorOf returns the status to draw an attempt as, or none.
func colorOf(r *result.Result, a *result.Attempt) result.Status {
	switch {
	case !a.Counts():
		return ""
	case a.Red() && r.Status == result.Passed:
		return "" // It was put down to something else, and a green run has no red bar.
	case len(r.Attempts) == 1 || a.Red() && r.Status == result.Flaky:
		return r.Status
	case a.Red() && !a.Status.Red():
		return result.Failed
	case r.Status.Red() && !slices.ContainsFunc(r.Attempts, result.Attempt.Red):
		return r.Status // blamed for an Xid, or left unchecked
	}
	return a.Status
}
