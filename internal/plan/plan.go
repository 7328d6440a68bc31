// Package plan turns what the user asked for into the list of tests to run:
// targets to suites, suites to cases, cases to a selection.
package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/suites"
)

// Test is a selected test, with all that the config says of it.
type Test struct {
	result.Test
	Case   suites.Case
	Source *Source
	*Settings
	Guarded       bool       // it is to run under the guard
	SeenOneStream bool       // the run has already seen it use only one stream
	Implied       bool       // it is selected only because another test needs it
	After         []*Set     // end before it starts
	Requires      []*Set     // those of them that must pass
	SharedFile    *Set       // the tests that it shares a process with under --isolate file, itself among them
	Relisting     *Relisting // set if its entry is to be listed again before it starts

	unmasked []string // its name and ids with their secrets, if they have any
}

// Names returns all that a filter may call the test by.
func (t *Test) Names() []string { return append(t.ownNames(), t.parts()...) }

func (t *Test) ownNames() []string {
	names := []string{t.Name, t.Suite + "::" + t.Name, t.BaseID(), t.ID}
	names = append(names, t.unmasked...)
	if t.Case.FormerName != "" {
		former := t.former()
		names = append(names, former.Name, t.Suite+"::"+former.Name, former.BaseID(), former.ID)
	}
	return slices.Compact(names)
}

// parts returns the names of the entry and of the case, if the test was split
// from a build system's entry.
func (t *Test) parts() []string {
	if needs := t.Case.Needs; needs != nil && needs.Entry != "" {
		if name, split := strings.CutPrefix(t.Name, needs.Entry+"/"); split {
			if former, renamed := strings.CutPrefix(t.Case.FormerName, needs.Entry+"/"); renamed {
				return []string{needs.Entry, name, former}
			}
			return []string{needs.Entry, name}
		}
	}
	return nil
}

// Entry returns the name of the build system's entry that the test comes from, or "".
func (t *Test) Entry() string {
	if t.Case.Needs == nil {
		return ""
	}
	return t.Case.Needs.Entry
}

// IsPartOfEntry reports whether the test is a case of an entry, and not the whole of it.
func (t *Test) IsPartOfEntry() bool { return t.Entry() != "" && t.Entry() != t.Name }

// AtOnce returns how many tests like t can run at a time, in a run of so many jobs.
func (t *Test) AtOnce(jobs int) int {
	if t.Serial || len(t.Locks) > 0 {
		return 1
	}
	if limit := t.Source.Group.Jobs; limit > 0 {
		return min(limit, jobs)
	}
	return jobs
}

// Plan is the tests of one run.
type Plan struct {
	Tests      []*Test
	Deselected int
	Shard      *result.Shard
	Warnings   []string
	Risks      []result.Warning // the warnings that could hide a failure
	// Outdated is the ids that failed last time and are no longer listed, if
	// selected tests have taken their place or they are surely gone.
	Outdated []string
	Secrets  *secret.Set

	sources  []*Source
	made     []*Test // by fixtures, during the run
	empty    error
	listed   map[string]bool // by base id, whether it was selected, in any shard
	repro    *repro
	cfg      *config.Resolved
	gpuNames []string
	matches  []match // in the config's order

	renames map[string][]string // by former base id, the present ones
	scope   digestScope         // see [Plan.Resume]
}

// Build selects among the sources' listings. Failed holds the base ids of the
// tests that failed last time, or in the reports of --lf-from. Resumed is the shard
// of the run that is being resumed, if it had one. GPUNames are the models of the run's GPUs.
func Build(cfg *config.Resolved, sources []*Source, args []string, failed map[string]bool, resumed *result.Shard, gpuNames []string) (*Plan, error) {
	p := &Plan{sources: sources, listed: map[string]bool{}, Warnings: cfg.Warnings(), Secrets: cfg.Secrets, cfg: cfg, gpuNames: gpuNames}
	var all []*Test
	for _, s := range sources {
		p.Deselected += s.Listing.Deselected
		if len(s.Listing.Cases)+s.Listing.Deselected == 0 && len(s.Choice) == 0 && len(sources) > 1 {
			p.Risks = append(p.Risks, result.Warning{Risk: result.EmptySuite, Text: fmt.Sprintf("suite %s has no tests", s.Name)})
		}
		all = append(all, s.tests(cfg, s.Listing.Cases, p.listed)...)
		s.Listing.Cases = nil
	}
	all = p.relistUnderOverrides(all)
	narrowed := p.Deselected > 0 || len(args) > 0 || len(cfg.EntryChoice()) > 0 // a program's own arguments may narrow its listing
	l := newListing(&cfg.File, sources, all, narrowed)
	p.renames = renames(all)
	var err error
	if p.Tests, err = p.choose(cfg, l); err != nil {
		return nil, err
	}
	p.applyOverrides(cfg, gpuNames, l)
	p.Tests = p.chooseFailed(cfg, l, p.Tests, failed)
	for _, t := range p.Tests {
		p.listed[t.BaseID()] = true
	}
	p.Deselected += len(all) - len(p.Tests)
	link(p.Tests)
	shareFiles(p.Tests)
	p.Warnings = append(p.Warnings, unsharedEntries(p.Tests)...)
	inAllShards := slices.Clone(p.Tests)
	if err := p.shard(cfg, resumed); err != nil {
		return nil, err
	}
	markRelistings(p.Tests, inAllShards)
	p.repro = newRepro(cfg, sources, args, p.Tests)
	p.repro.give(p.Tests)
	return p, nil
}

// Empty returns a [result.Problem] if nothing was selected, for any shard, or
// nothing by one of several filters.
func (p *Plan) Empty() error { return p.empty }

// Repro returns a line to paste that runs the tests with these ids together.
func (p *Plan) Repro(ids []string) string { return p.repro.together(ids, p.repro.cfg.Tools...) }

// ReproAnyParameters returns a line to paste for a test whose id has turned out
// to differ between processes. It runs the test's function with all its parameters.
// It is empty if the test's own line does that already.
func (p *Plan) ReproAnyParameters(id string) string {
	i := slices.IndexFunc(p.Tests, func(t *Test) bool { return t.ID == id })
	if i < 0 || p.Tests[i].SharedFile != nil {
		return ""
	}
	return p.repro.line(p.Tests[i], anyParameters(p.Tests[i]))
}

// Entries returns the tests as journals and reports know them.
func (p *Plan) Entries() (entries []*result.Test) {
	for _, t := range p.Tests {
		entries = append(entries, &t.Test)
	}
	return entries
}

// tests returns a test for each case and tool, and enters their base ids in taken.
func (s *Source) tests(cfg *config.Resolved, cases []suites.Case, taken map[string]bool) (tests []*Test) {
	matrix, here, settings := "", absolute("."), s.sharedSettings(cfg)
	values, unmaskedMatrix := secret.Masked(cfg.Secrets, s.Matrix), ""
	for _, variable := range slices.Sorted(maps.Keys(values)) {
		matrix += "@" + variable + "=" + values[variable]
		unmaskedMatrix += "@" + variable + "=" + s.Matrix[variable]
	}
	for _, c := range cases {
		t := Test{Case: c, Source: s, Settings: settings(c.Needs)}
		name := maskParameters(cfg.Secrets, c.Name)
		t.Test = result.Test{
			ID: s.Name + "::" + name + matrix, Suite: s.Name, Name: name, Kind: s.Kind,
			Matrix: values, File: c.File, Line: c.Line,
		}
		if id := s.Name + "::" + c.Name + unmaskedMatrix; id != t.ID {
			t.unmasked = []string{c.Name, s.Name + "::" + c.Name, id}
		}
		for n := 2; ; n++ {
			if _, twice := taken[t.ID]; !twice {
				break
			}
			t.ID = fmt.Sprintf("%s::%s#%d%s", s.Name, name, n, matrix)
		}
		taken[t.ID] = false
		if rel, ok := strings.CutPrefix(t.File, here+"/"); ok {
			t.File = rel
		}
		t.Guarded = !cfg.NoGuard
		if len(cfg.Tools) == 0 {
			tests = append(tests, &t)
		}
		for _, tool := range cfg.Tools {
			checked := t
			checked.ID, checked.Tool = t.ID+"@"+tool, tool
			if t.unmasked != nil {
				checked.unmasked = append(slices.Clone(t.unmasked), t.unmasked[len(t.unmasked)-1]+"@"+tool)
			}
			tests = append(tests, &checked)
		}
	}
	return tests
}

// maskParameters hides the secrets in a test's parameters. The rest of its name is
// source code, in which a dummy secret such as "test_key" may be by chance.
func maskParameters(secrets *secret.Set, name string) string {
	function, parameters, _ := strings.Cut(name, "[")
	if !secrets.In(parameters) {
		return name
	}
	return function + "[" + secrets.Mask(parameters)
}
