package journal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Load reads the runs in the folders and merges them. A folder that holds runs
// stands for them.
func Load(dirs ...string) (*result.Run, error) {
	var records []*Record
	for _, dir := range dirs {
		for _, dir := range runsIn(dir) {
			r, err := Read(dir)
			if err != nil {
				return nil, err
			}
			if r.Array != nil {
				r = r.withTasks()
			}
			records = append(records, r)
		}
	}
	return Merge(records...), nil
}

func runsIn(dir string) (runs []string) {
	isRun := func(dir string) bool { return exists(filepath.Join(dir, fileName)) }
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
	problems := slices.Concat(mismatches(records), absences(records))
	for _, r := range records {
		// Another run's tests don't make up for those that a whole run lacks.
		if len(records) > 1 && r.Info.Shard == nil {
			if own := r.Report(); own.ExitCode == result.ExitNoTests {
				problems = append(problems, own.Problems...)
			}
		}
	}
	run := merge(records)
	run.Shard, run.Problems = nil, appendNew(run.Problems, problems...)
	if whole := len(problems) == 0 && run.Counts()[result.NotRun] == 0; whole {
		var coverage []result.CodeCoverage
		for _, r := range records {
			coverage = append(coverage, r.coverage...)
		}
		verdict.JudgeCoverage(run, coverage)
	}
	return conclude(run, records)
}

// Report returns the report of r by itself, shard or not, and uses r up.
func (r *Record) Report() *result.Run {
	return conclude(merge([]*Record{r}), []*Record{r})
}

func conclude(run *result.Run, records []*Record) *result.Run {
	gates := records[0].Gates
	var possible []verdict.PossibleIncident
	for _, r := range records {
		gates.MinTests = max(gates.MinTests, r.Gates.MinTests)
		gates.Strict = gates.Strict || r.Gates.Strict
		possible = append(possible, r.possible...)
	}
	run.Kernels = result.KernelsOf(run.Kernels, run.Tests)
	verdict.Conclude(run, gates, possible)
	run.Gone = baseline.New(gates.Known).Gone(run)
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
			run.Dir = commonFolder(run.Dir, r.Dir)
		}
		if r.Info.Started.Before(run.Started) {
			run.Started = r.Info.Started
		}
		if ended := r.Info.Started.Add(r.run.Duration.Duration()); ended.After(end) {
			end = ended
		}
		run.Driver, run.Sanitizer = cmp.Or(run.Driver, r.Info.Driver), cmp.Or(run.Sanitizer, r.Info.Sanitizer)
		run.Sanitize, run.Kernels = cmp.Or(run.Sanitize, r.Info.Sanitize), append(run.Kernels, r.run.Kernels...)
		run.FlakyFails = run.FlakyFails || r.Info.FlakyFails
		run.GPUs = appendNew(run.GPUs, r.Info.GPUs...)
		run.Tools = appendNew(run.Tools, r.Info.Tools...)
		run.Notes = appendNew(run.Notes, r.Info.Notes...)
		run.Rules = appendNew(run.Rules, r.Rules...)
		run.Warnings = appendNew(run.Warnings, r.run.Warnings...)
		run.Risks = appendNew(run.Risks, r.run.Risks...)
		run.Hints = appendNew(run.Hints, r.run.Hints...)
		run.Problems = appendNew(run.Problems, r.run.Problems...)
		run.Unattributed = append(run.Unattributed, r.run.Unattributed...)
	}
	run.Duration = result.SecondsOf(end.Sub(run.Started))
	if len(records) > 1 {
		dropDoubles(run, records[len(records)-1].Info.Shard != nil)
	}
	return run
}

// commonFolder returns the nearest folder at or above dir that holds path.
func commonFolder(dir, path string) string {
	for dir != filepath.Dir(dir) && !strings.HasPrefix(path, dir+"/") {
		dir = filepath.Dir(dir)
	}
	return dir
}

// settle gives every test a verdict, and every log a path that can be opened.
func (r *Record) settle() {
	if r.settled {
		return
	}
	r.settled = true
	for i, s := range r.possible {
		r.possible[i].Log = r.locate(s.Log)
	}
	for i := range r.Results {
		t := r.standing(r.Results[i])
		t.Log = r.locate(t.Log)
		for i, a := range t.Attempts {
			t.Attempts[i] = a.WithLogsAt(r.locate)
			if !r.Ended {
				r.run.Duration = max(r.run.Duration, result.SecondsOf(a.Start.Sub(r.Info.Started))+a.Duration)
			}
		}
		r.Results[i] = t
	}
	if r.damage > 0 {
		r.Apply(Event{Problem: new(r.damaged())})
	}
	if r.superseded {
		r.Apply(Event{Problem: &result.Problem{
			Code:    result.ExitInterrupted,
			Message: fmt.Sprintf("the last run in %s did not get as far as its tests; these results are of the one before", r.Dir),
		}})
	}
	if !r.Ended {
		r.Apply(Event{Problem: &result.Problem{
			Code:    result.ExitInterrupted,
			Message: fmt.Sprintf("the run in %s has not ended; if it was killed, `cordon run --resume --out %s` finishes it", r.Dir, shell.Join(r.Dir)),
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

// dropDoubles leaves each test once, with the worst of its results. Shards are meant to
// repeat the fixtures that they share.
func dropDoubles(run *result.Run, sharded bool) {
	place, kept := map[string]int{}, run.Tests[:0]
	for _, t := range run.Tests {
		i, seen := place[t.ID]
		if !seen {
			place[t.ID], kept = len(kept), append(kept, t)
		} else if slices.Index(result.Statuses, t.Status) < slices.Index(result.Statuses, kept[i].Status) {
			kept[i] = t
		}
	}
	if doubles := len(run.Tests) - len(kept); doubles > 0 && !sharded {
		run.Warnings = append(run.Warnings, fmt.Sprintf("%d results are for tests that another of the runs also has; the worst of each is shown", doubles))
	}
	run.Tests = kept
}
