package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/kernel"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
)

// records reports whether the run records its tests' launches.
func (s *session) records() bool { return s.guards() || s.sanitizes() }

// kernelsNote says in the run's header why every kernel counts as changed, or "".
func (s *session) kernelsNote() string {
	switch {
	case !s.sanitizes() || s.Config.Sanitize != config.SanitizeChanged || s.earlierKernels != nil:
		return ""
	case s.Config.Baseline == "":
		return "there is no --baseline, so every kernel counts as changed"
	}
	return "the baseline has no kernels, so every kernel counts as changed: it is from an earlier release, or from a run that recorded none"
}

// noteLaunches puts in a result what its test launched, and in the journal the kernels that are new to it.
func (d *driver) noteLaunches(id string, r *result.Result) {
	defer dropRecordings(r)
	if !d.records() || !r.Status.Ran() || !slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return len(a.GPUs) > 0 }) {
		return
	}
	launched, kernels := kernel.Launched(*r)
	if d.earlierKernels != nil || d.Config.Sanitize == config.SanitizeChanged {
		d.earlierKernels.Mark(id, launched, kernels)
	}
	var news []result.Kernel
	for _, k := range kernels {
		if !d.journal.record.HasKernel(k.ID) {
			news = append(news, *k)
		}
	}
	d.addKernels(news)
	r.Launched = launched
}

func dropRecordings(r *result.Result) {
	r.Attempts = slices.Clone(r.Attempts)
	for i := range r.Attempts {
		r.Attempts[i].Recording = nil
	}
}

func (d *driver) addKernels(kernels []result.Kernel) {
	if len(kernels) > 0 {
		d.journal.add(journal.Event{Kernels: kernels})
	}
}

// surveyKernels adds the project's kernels that no test launched. That says nothing
// unless all the tests were selected, in one shard or another.
func (d *driver) surveyKernels(p *plan.Plan) {
	if p.Deselected > 0 {
		return
	}
	for _, c := range d.executor.Checkers {
		if recorder, ok := c.Installed.(*kernel.Recorder); ok {
			unlaunched := slices.DeleteFunc(recorder.Survey(), func(k result.Kernel) bool { return d.journal.record.HasKernel(k.ID) })
			d.earlierKernels.MarkUnlaunched(unlaunched)
			d.addKernels(unlaunched)
		}
	}
}

// launchers returns the base ids of the tests that --kernel selects, by the baseline or the last run.
func launchers(cfg *config.Resolved) (map[string]bool, error) {
	if len(cfg.Kernel) == 0 {
		return nil, nil
	}
	path := cfg.Baseline
	if path == "" {
		path = journal.LastWithKernels()
	}
	if path == "" {
		return nil, errors.New("--kernel: no run here has recorded its kernels; run the tests once, or name a report with --baseline")
	}
	earlier, _, err := saved.Run(path)
	if err != nil {
		return nil, fmt.Errorf("--kernel: %w", err)
	}
	ids := map[string]bool{}
	for _, glob := range cfg.Kernel {
		matching := kernel.Matching(earlier.Kernels, glob)
		if !slices.ContainsFunc(matching, func(k result.Kernel) bool { return len(k.Tests) > 0 }) {
			return nil, fmt.Errorf("--kernel: no test of %s launched a kernel like %q; `cordon kernels` lists them", path, glob)
		}
		for _, k := range matching {
			for _, id := range k.Tests {
				ids[id] = true
			}
		}
	}
	for _, r := range earlier.Tests {
		ids[r.ID] = cmp.Or(ids[r.ID], r.HidesLaunches())
	}
	return ids, nil
}
