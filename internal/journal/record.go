package journal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Record is the sum of a journal's events so far.
type Record struct {
	Header
	Dir     string
	Results []result.Result // in the plan's order; Status is empty until there is a verdict
	Ended   bool

	index     map[string]int
	run       result.Run // its lists and duration
	sightings []verdict.Sighting
	offset    int64 // of the first line not yet read
}

// NewRecord returns the record of a journal in dir that holds just the header.
func NewRecord(dir string, h Header) *Record {
	const plausible = 1 << 20 // the count may come from a damaged file
	n := min(max(h.Tests, 0), plausible)
	return &Record{Header: h, Dir: dir, Results: make([]result.Result, 0, n), index: make(map[string]int, n)}
}

// Read reads the journal in dir, which may be unfinished or torn.
func Read(dir string) (*Record, error) {
	r := &Record{Dir: dir}
	if _, err := r.Follow(); err != nil {
		return nil, err
	}
	if !r.Planned() {
		return nil, fmt.Errorf("%s: the run ended before its plan was written", dir)
	}
	return r, nil
}

// Planned reports whether the record holds the whole plan.
func (r *Record) Planned() bool { return r.Version > 0 && len(r.Results) == r.Tests }

// Follow applies the whole lines that have been added to the journal since the
// last call, and returns the ids of the tests that they gave a verdict.
func (r *Record) Follow() (judged []string, err error) {
	path := filepath.Join(r.Dir, fileName)
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's folder: %w", r.Dir, err)
	}
	defer f.Close()
	if _, err := f.Seek(r.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return judged, nil
		} else if err != nil {
			return nil, err
		}
		var e Event
		switch {
		case r.offset == 0:
			var h Header
			if json.Unmarshal(line, &h) != nil || h.Version == 0 {
				return nil, fmt.Errorf("%s is not a journal of cordon's", path)
			} else if h.Version > Version {
				return nil, fmt.Errorf("%s has format %d, from a newer cordon; upgrade this one", path, h.Version)
			}
			*r = *NewRecord(r.Dir, h)
		case json.Unmarshal(line, &e) != nil:
			// The line may have held the only evidence of a fault.
			r.Apply(Event{Problem: &result.Problem{Code: result.ExitEnvironment, Message: fmt.Sprintf("%s is damaged at byte %d", path, r.offset)}})
		default:
			if r.Apply(e); e.Result != nil {
				judged = append(judged, e.ID)
			}
		}
		r.offset += int64(len(line))
	}
}

// Result returns what is known of the test with this id, or nil.
func (r *Record) Result(id string) *result.Result {
	if i, ok := r.index[id]; ok {
		return &r.Results[i]
	}
	return nil
}

// Apply adds one event.
func (r *Record) Apply(e Event) {
	switch t := r.Result(e.ID); {
	case e.Test != nil:
		r.index[e.Test.ID] = len(r.Results)
		r.Results = append(r.Results, result.Result{Test: *e.Test})
	case e.Started && t != nil:
		t.Message = "it was running when the journal ends"
	case e.Attempt != nil && t != nil:
		t.Attempts = append(t.Attempts, *e.Attempt)
	case e.Result != nil && t != nil:
		test := t.Test
		*t = *e.Result
		t.Test = test
	case e.Sighting != nil:
		r.sightings = append(r.sightings, *e.Sighting)
	case e.Unattributed != nil:
		r.run.Unattributed = append(r.run.Unattributed, e.Unattributed...)
	case e.Warning != "":
		r.run.Warnings = appendNew(r.run.Warnings, e.Warning)
	case e.Hint != "":
		r.run.Hints = appendNew(r.run.Hints, e.Hint)
	case e.Problem != nil:
		r.run.Problems = appendNew(r.run.Problems, *e.Problem)
	case e.Resumed != nil:
		r.resume(e.Resumed)
	case e.Ended != nil:
		r.Ended = true
		r.run.Duration += *e.Ended
	}
}

func (r *Record) resume(info *result.Info) {
	r.Ended, r.run.Problems = false, nil
	r.Info.GPUs = appendNew(r.Info.GPUs, info.GPUs...)
	for i := range r.Results {
		// Attempts that proved something stand. The rest are made again.
		if t := r.standing(r.Results[i]); t.Status == result.NotRun {
			r.Results[i] = result.Result{Test: t.Test}
		} else {
			r.Results[i] = t
		}
	}
}

// standing returns t's verdict, or what its attempts so far amount to.
func (r *Record) standing(t result.Result) result.Result {
	if t.Status != "" {
		return t
	}
	v, _ := verdict.Decide(verdict.Policy{}, t.Attempts)
	if r.Repeating && !v.Status.Red() {
		v = result.Result{Status: result.NotRun} // some good repeats are not all of them
	}
	v.Test, v.Message = t.Test, cmp.Or(v.Message, t.Message)
	if v.Status != result.NotRun && v.Message == t.Message {
		v.Message = ""
	}
	return v
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
