package plan

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// Which cases a program has may depend on its variables, or on files that a fixture
// makes. The first listing has neither an override's variables nor the fixtures, so
// the tests that get either are listed again with them.

// relistUnderOverrides returns the tests as they are listed with their overrides' variables.
func (p *Plan) relistUnderOverrides(all []*Test) []*Test {
	type key struct {
		source *Source
		env    string
	}
	type relisted struct {
		env           []string
		before, after []*Test
	}
	groups, last := map[key]*relisted{}, map[*Test]*relisted{}
	for i, env := range p.overriddenEnv(all) {
		if k := (key{all[i].Source, strings.Join(env, "\x00")}); len(env) > 0 && !suites.TraitsOf(k.source.Kind).Opaque {
			if groups[k] == nil {
				groups[k] = &relisted{env: env}
			}
			groups[k].before = append(groups[k].before, all[i])
		}
	}
	if len(groups) == 0 {
		return all
	}
	var wg sync.WaitGroup
	for k, g := range groups {
		last[g.before[len(g.before)-1]] = g
		wg.Go(func() { g.after = k.source.testsUnder(p.cfg, g.env) })
	}
	wg.Wait()

	var tests []*Test
	for _, t := range all {
		tests = append(tests, t)
		g := last[t]
		if g == nil || len(g.after) == 0 {
			continue
		}
		update(g.before, g.after, "it is not listed with the variables that an override gives it")
		for i, env := range p.overriddenEnv(g.after) {
			if made := g.after[i]; !p.hasListed(made) && includes(env, g.env) {
				tests = append(tests, made)
			}
		}
	}
	return p.enter(tests)
}

func (p *Plan) hasListed(t *Test) bool {
	_, listed := p.listed[t.BaseID()]
	return listed
}

// enter notes that the tests are listed, and drops any that is there twice.
func (p *Plan) enter(tests []*Test) []*Test {
	seen := map[string]bool{}
	return slices.DeleteFunc(tests, func(t *Test) bool {
		twice := seen[t.ID]
		seen[t.ID], p.listed[t.BaseID()] = true, false
		return twice
	})
}

func includes(env, pairs []string) bool {
	return !slices.ContainsFunc(pairs, func(pair string) bool { return !slices.Contains(env, pair) })
}

// overriddenEnv returns the variables that overrides would give each test, or nil if none gives any.
func (p *Plan) overriddenEnv(tests []*Test) (envs [][]string) {
	cfg := *p.cfg
	cfg.Overrides = slices.DeleteFunc(slices.Clone(cfg.Overrides), func(o config.Override) bool { return len(o.Env) == 0 })
	if len(cfg.Overrides) == 0 {
		return nil
	}
	var copies []*Test
	for _, t := range tests {
		copies = append(copies, new(*t))
	}
	p.overrideApart(&cfg, copies)
	for _, t := range copies {
		envs = append(envs, t.Env)
	}
	return envs
}

// overrideApart applies the overrides to tests that are not the plan's, and so warns of nothing.
func (p *Plan) overrideApart(cfg *config.Resolved, tests []*Test) (*listing, []match) {
	l, apart := newListing(&cfg.File, p.sources, tests, true), &Plan{Tests: tests}
	apart.applyOverrides(cfg, p.gpuNames, l)
	return l, apart.matches
}

// testsUnder lists the source again with more variables. If that fails it returns none, and
// the tests of the first listing will show why when they run.
func (s *Source) testsUnder(cfg *config.Resolved, env []string) []*Test {
	again := *s
	again.Env = slices.Concat(s.Env, env)
	var err error
	if again.Scratch, err = os.MkdirTemp(s.Scratch, "again"); err != nil {
		return nil
	}
	if again.Adapter, err = suites.Open(again.Suite); err != nil || s.List(&again) != nil {
		return nil
	}
	return s.tests(cfg, again.Listing.Cases, map[string]bool{})
}

// update gives the tests the cases that a later listing has for them. One that it lacks
// is skipped for this reason, unless the listing failed or has its entry whole.
func update(tests, later []*Test, ifGone string) {
	byID, whole := map[string]*Test{}, map[string]*Test{}
	for _, t := range later {
		if byID[t.ID] = t; t.Name == t.Entry() {
			whole[t.Entry()] = t
		}
	}
	failed := slices.ContainsFunc(later, func(t *Test) bool { return t.Case.Unlisted() })
	for _, t := range tests {
		switch now := byID[t.ID]; {
		case now != nil:
			now.Case.File, now.Case.Files = t.Case.File, t.Case.Files // the plan's digest has these
			t.Case, t.Settings = now.Case, now.Settings
		case whole[t.Entry()] != nil:
			t.Case.Settled = cmp.Or(t.Case.Settled, whole[t.Entry()].Case.Settled)
		case !failed:
			t.Case.Settled = &suites.Outcome{Status: result.Skipped, Message: ifGone}
		}
	}
}

// Relisting is the tests of an entry that is listed again once all that it waits for has ended.
type Relisting struct {
	Tests   []*Test
	runsNew bool // the cases that turn up are for this shard to run
}

// markRelistings groups a shard's tests. The shard that has the first test of a group runs its new cases.
func markRelistings(tests, inAllShards []*Test) {
	type key struct {
		entry
		tool, env string
	}
	groups, mine := map[key]*Relisting{}, setOf(tests)
	for _, t := range inAllShards {
		if t.Case.Relist == nil {
			continue
		}
		k := key{entry{t.Source, t.Entry()}, t.Tool, strings.Join(t.Env, "\x00")}
		if groups[k] == nil {
			groups[k] = &Relisting{runsNew: mine[t]}
		}
		if mine[t] {
			t.Relisting, groups[k].Tests = groups[k], append(groups[k].Tests, t)
		}
	}
}

// Relisted fits the tests of r to the cases that their entry has now, and returns
// a test for each new case that the run selects.
func (p *Plan) Relisted(r *Relisting, cases []suites.Case) (made []*Test) {
	first := r.Tests[0]
	now := slices.DeleteFunc(first.Source.tests(p.cfg, cases, map[string]bool{}), func(t *Test) bool { return t.Tool != first.Tool })
	l, matches := p.overrideApart(p.cfg, now)
	update(r.Tests, now, "its entry does not list it once the entries before it have run")

	wanted, err := new(Plan).choose(p.cfg, l)
	if err != nil || first.Implied {
		wanted = now
	}
	for _, t := range wanted {
		handedDown := t.Name == t.Entry() && t.Case.Settled != nil // the entry's verdict, which its tests have now
		if isNew := !p.hasListed(t) && !handedDown; isNew && r.runsNew && includes(t.Env, first.Env) {
			t.After, t.Requires, t.Fixture = first.After, first.Requires, first.Fixture
			t.Repro = p.repro.line(t, entryPattern(first))
			made = append(made, t)
		}
	}
	for _, t := range r.Tests {
		t.SharedFile = nil
	}
	shareFiles(slices.Concat(r.Tests, made))
	if len(made) > 0 {
		p.made, p.matches = append(p.made, made...), append(p.matches, matches...)
	}
	return made
}

// entryPattern returns a filter for all the cases of a test's entry, those that only its fixtures make among them.
func entryPattern(t *Test) string {
	pattern := strings.NewReplacer(":", "?", "[", "?").Replace(inPattern(t.Entry()))
	if t.Name != t.Entry() {
		pattern += "/"
	}
	return pattern + "*"
}
