package journal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Load reads the runs in the folders and merges them. A folder that holds runs,
// as that of a run on Slurm does, stands for them.
func Load(dirs ...string) (*result.Run, error) {
	var records []*Record
	for _, dir := range dirs {
		for _, dir := range runsIn(dir) {
			r, err := Read(dir)
			if err != nil {
				return nil, err
			}
			records = append(records, r)
		}
	}
	return Merge(records...), nil
}

func runsIn(dir string) (runs []string) {
	isRun := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, fileName))
		return err == nil
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if sub := filepath.Join(dir, e.Name()); isRun(sub) {
			runs = append(runs, sub)
		}
	}
	if isRun(dir) || len(runs) == 0 {
		return []string{dir}
	}
	return runs
}

// Merge returns the report of one or more records, which it uses up. Shards
// must be all there, once each, and of one plan.
func Merge(records ...*Record) *result.Run {
	slices.SortStableFunc(records, func(a, b *Record) int { return shardIndex(a) - shardIndex(b) })
	run := merge(records)
	run.Shard, run.Problems = nil, append(run.Problems, shardProblems(records)...)
	return conclude(run, records)
}

// Report returns the report of r by itself, shard or not, and uses r up.
func (r *Record) Report() *result.Run {
	return conclude(merge([]*Record{r}), []*Record{r})
}

func conclude(run *result.Run, records []*Record) *result.Run {
	var sightings []verdict.Sighting
	for _, r := range records {
		for _, s := range r.sightings {
			s.Log = r.locate(s.Log)
			sightings = append(sightings, s)
		}
	}
	verdict.Conclude(run, records[0].Gates, sightings)
	return run
}

func merge(records []*Record) *result.Run {
	run := &result.Run{Version: result.Version, Info: records[0].Info}
	run.Dir = records[0].Dir
	var end time.Time
	for i, r := range records {
		r.settle()
		if i == 0 {
			run.Tests = r.Results
		} else {
			run.Tests = append(run.Tests, r.Results...)
			run.Jobs += r.Info.Jobs
			run.Dir = filepath.Dir(r.Dir)
		}
		if r.Info.Started.Before(run.Started) {
			run.Started = r.Info.Started
		}
		if ended := r.Info.Started.Add(r.run.Duration.Duration()); ended.After(end) {
			end = ended
		}
		run.FlakyFails = run.FlakyFails || r.Info.FlakyFails
		run.GPUs = appendNew(run.GPUs, r.Info.GPUs...)
		run.Tools = appendNew(run.Tools, r.Info.Tools...)
		run.Notes = appendNew(run.Notes, r.Info.Notes...)
		run.Rules = appendNew(run.Rules, r.Rules...)
		run.Warnings = appendNew(run.Warnings, r.run.Warnings...)
		run.Hints = appendNew(run.Hints, r.run.Hints...)
		run.Problems = appendNew(run.Problems, r.run.Problems...)
		run.Unattributed = append(run.Unattributed, r.run.Unattributed...)
	}
	run.Duration = result.SecondsOf(end.Sub(run.Started))
	if len(records) > 1 {
		dropDoubles(run)
	}
	return run
}

// settle gives every test a verdict, and every log a path that can be opened.
func (r *Record) settle() {
	for i := range r.Results {
		t := r.standing(r.Results[i])
		t.Log = r.locate(t.Log)
		for i, a := range t.Attempts {
			t.Attempts[i].Log = r.locate(a.Log)
			if !r.Ended {
				r.run.Duration = max(r.run.Duration, result.SecondsOf(a.Start.Sub(r.Info.Started))+a.Duration)
			}
		}
		r.Results[i] = t
	}
	if !r.Ended {
		r.Apply(Event{Problem: &result.Problem{
			Code:    result.ExitInterrupted,
			Message: fmt.Sprintf("the run in %s has not ended; if it was killed, `cordon run --resume --out %[1]s` finishes it", r.Dir),
		}})
	}
}

// locate keeps to the logs' folder, whatever a journal from elsewhere says.
func (r *Record) locate(log string) string {
	if log == "" {
		return ""
	}
	return filepath.Join(r.Dir, LogsDir, filepath.Base(log))
}

// dropDoubles leaves each test once, with the worst of its results.
func dropDoubles(run *result.Run) {
	place, kept := map[string]int{}, run.Tests[:0]
	for _, t := range run.Tests {
		i, seen := place[t.ID]
		if !seen {
			place[t.ID], kept = len(kept), append(kept, t)
		} else if slices.Index(result.Statuses, t.Status) < slices.Index(result.Statuses, kept[i].Status) {
			kept[i] = t
		}
	}
	if doubles := len(run.Tests) - len(kept); doubles > 0 {
		run.Warnings = append(run.Warnings, fmt.Sprintf("%d results are for tests that another of the runs also has; the worst of each is shown", doubles))
	}
	run.Tests = kept
}

func shardIndex(r *Record) int {
	if r.Info.Shard == nil {
		return 0
	}
	return r.Info.Shard.Index
}

func shardProblems(records []*Record) (problems []result.Problem) {
	last := records[len(records)-1] // a shard, if any is
	if last.Info.Shard == nil {
		return nil
	}
	problem := func(code result.ExitCode, format string, args ...any) {
		problems = append(problems, result.Problem{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	want, dirs := last.Info.Shard, map[int]string{}
	for _, r := range records {
		switch s := r.Info.Shard; {
		case s == nil || s.Count != want.Count || s.Plan != want.Plan:
			problem(result.ExitUsage, "%s and %s are not shards of one plan: their tests, timings or counts differ", r.Dir, last.Dir)
		case r.Info.Commit != last.Info.Commit:
			problem(result.ExitUsage, "%s and %s ran different commits: %s and %s",
				r.Dir, last.Dir, cmp.Or(r.Info.Commit, "none"), cmp.Or(last.Info.Commit, "none"))
		case dirs[s.Index] != "":
			problem(result.ExitUsage, "%s and %s are both shard %d/%d", dirs[s.Index], r.Dir, s.Index, s.Count)
		}
		if dirs[shardIndex(r)] == "" {
			dirs[shardIndex(r)] = r.Dir
		}
	}
	var missing []string
	for i := 1; i <= want.Count; i++ {
		if dirs[i] == "" {
			missing = append(missing, fmt.Sprint(i))
		}
	}
	if len(missing) > 0 {
		problem(result.ExitInterrupted, "of %d shards, these are missing: %s", want.Count, strings.Join(missing, ", "))
	}
	return problems
}
