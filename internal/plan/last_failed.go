package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/suites"
)

// chooseFailed narrows the tests by --lf or --lf-from, and finds the failures that
// the history can forget. The tests have their settings already.
func (p *Plan) chooseFailed(cfg *config.Resolved, l *listing, tests []*Test, failed map[string]bool) []*Test {
	if len(cfg.FailedIn) > 0 {
		return withPrerequisites(cfg, p.chooseReported(cfg, l, slices.Clone(tests), failed), tests)
	}
	failures, chosen := newFailures(failed, p.listed), tests
	gone := withinTargets(failures.missingFrom(l.tests), l.tests)
	if cfg.LastFailed {
		p.warnOfGone("--lf: these tests failed last time", gone)
		if slices.ContainsFunc(tests, failures.include) {
			chosen = withPrerequisites(cfg, slices.DeleteFunc(slices.Clone(tests), failures.spare), tests)
		} else {
			p.Warnings = append(p.Warnings, "--lf: none of these tests failed last time, so all of them run")
		}
	}
	p.Outdated = failures.replacedBy(chosen)
	// A renamed test has now either run, or been told of.
	if accountedFor := cfg.LastFailed || len(tests) == len(l.tests); accountedFor && !l.narrowed && !l.broken {
		p.Outdated = append(p.Outdated, gone...)
	}
	return chosen
}

// chooseReported narrows the tests to those that failed in the reports of --lf-from.
func (p *Plan) chooseReported(cfg *config.Resolved, l *listing, tests []*Test, failed map[string]bool) []*Test {
	if len(failed) == 0 {
		p.empty = result.Problemf(result.ExitNoTests, "--lf-from: no test failed in %s", shell.Join(cfg.FailedIn...))
		return nil
	}
	failures := newFailures(p.inOwnSuites(failed, l), p.listed)
	p.warnOfGone("--lf-from: these tests failed in that report", failures.missingFrom(l.tests))
	return p.narrow(tests, "--lf-from: none of these %d tests failed in that report", func(t *Test) bool { return !failures.spare(t) })
}

func (p *Plan) warnOfGone(opening string, ids []string) {
	const named = 10
	if len(ids) > 0 {
		p.Warnings = append(p.Warnings, opening+", but this run does not have them: "+clip.List(ids, named))
	}
}

// withinTargets returns the ids that the tests' targets would list, if they still
// existed. The history also has the failures of runs with other targets.
func withinTargets(ids []string, tests []*Test) []string {
	if len(ids) == 0 {
		return nil
	}
	places, seen := map[string]bool{}, map[*Source]bool{}
	for _, t := range tests {
		// Names are relative to a folder that the framework chose.
		root, named := strings.CutSuffix(t.Case.File, filePart(t.Name))
		switch s := t.Source; {
		case seen[s]:
		case !suites.TraitsOf(s.Kind).SourceTree || s.NoTarget || s.Group.targets == nil:
			seen[s], places[s.Name] = true, true
		case named:
			seen[s] = true
			for _, path := range s.Paths {
				rel, _ := filepath.Rel(root, path)
				places[strings.TrimSuffix(s.Name+"::"+rel, "::.")] = true
			}
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return !slices.ContainsFunc(slices.Collect(placesAround(id)), func(place string) bool { return places[place] })
	})
}

// withPrerequisites adds the candidates that the chosen tests may depend on: the
// entries that they wait for, the tests that share their file's process, and fixtures.
func withPrerequisites(cfg *config.Resolved, chosen, candidates []*Test) []*Test {
	if cfg.Resume && cfg.Shard.Count == 0 {
		return withFixtures(chosen, candidates) // the journal has named all the others
	}
	entries, added := byEntry(candidates), map[entry]bool{}
	for i := 0; i < len(chosen); i++ {
		t := chosen[i]
		if t.Case.Needs == nil {
			continue
		}
		for _, name := range slices.Concat(t.Case.Needs.Requires, t.Case.Needs.After) {
			if e := (entry{t.Source, name}); !added[e] && name != t.Entry() {
				added[e], chosen = true, append(chosen, entries[e]...)
			}
		}
	}
	chosen = append(chosen, earlierDependencies(chosen, candidates)...)
	wanted := setOf(chosen)
	for _, file := range byFile(candidates) {
		if slices.ContainsFunc(file.Tests, func(t *Test) bool { return wanted[t] }) {
			chosen = append(chosen, file.Tests...)
		}
	}
	return withFixtures(chosen, candidates)
}

// earlierDependencies returns the candidates that have their framework's marker for
// dependencies, and come before a chosen test of their source that has it too.
func earlierDependencies(chosen, candidates []*Test) (earlier []*Test) {
	wanted, needed := setOf(chosen), map[*Source]bool{}
	for _, t := range slices.Backward(candidates) {
		if marker := suites.TraitsOf(t.Kind).DependencyMarker; marker == "" || !slices.Contains(t.Case.Markers, marker) {
			continue
		}
		if needed[t.Source] = needed[t.Source] || wanted[t]; needed[t.Source] {
			earlier = append(earlier, t)
		}
	}
	return earlier
}

// inOwnSuites moves another machine's failures to the suites that list them here,
// if no suite has the same name on both. A suite is often named after its folder.
func (p *Plan) inOwnSuites(failed map[string]bool, l *listing) map[string]bool {
	here := map[string]bool{}
	for _, t := range l.tests {
		here[t.Suite] = true
	}
	moved := maps.Clone(failed)
	for id := range failed {
		theirs, rest, _ := strings.Cut(id, "::")
		if here[theirs] {
			return failed
		}
		for suite := range here {
			if _, listed := p.listed[suite+"::"+rest]; listed {
				delete(moved, id)
				moved[suite+"::"+rest] = true
			}
		}
	}
	return moved
}
