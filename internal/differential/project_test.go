package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A framework is a way to write a project and to run it without cordon.
type framework string

const (
	pytest       framework = "pytest"
	gtest        framework = "gtest"
	ctestBySuite framework = "ctest, with an entry for each gtest suite"
	ctestByCase  framework = "ctest, with an entry for each gtest case"
)

// A project is a few groups of tests. Bodies and hooks are lines of the steps in testdata/steps.c.
type project struct {
	framework framework
	groups    []*group
	session   hooks
	start     string            // steps that run before the tests can be listed
	others    map[string]string // more files of a pytest project, by name
	conftest  string            // more Python for conftest.py
	entries   string            // more CMake for CTestTestfile.cmake
	property  string            // of each ctest entry that runs a group's tests
	tree
}

// A group is a pytest file or a gtest suite.
type group struct {
	name          string
	tests         []*test
	module, class hooks // gtest has no class
}

type test struct {
	hooks
	name, body string
	marker     string // pytest's
	inSubtest  bool   // pytest runs the body as a subtest
	known      bool   // an override marks it xfail
	excused    bool   // the mark excuses all that it does, so the project's own runner leaves it out
}

type hooks struct{ setup, teardown string }

// add appends to the hooks' steps.
func (h *hooks) add(more hooks) {
	h.setup = strings.TrimSpace(h.setup + " " + more.setup)
	h.teardown = strings.TrimSpace(h.teardown + " " + more.teardown)
}

// options are the flags that one seed gives to cordon.
type options struct {
	isolate       string
	guard         bool
	jobs, retries int
	shards        int  // or 0
	initFirst     bool // cordon init writes the config, and the runs name no target
	lastFailed    bool // a second run follows, with --lf
}

// A trial is all that one seed decides.
type trial struct {
	project
	options
	defect   defect
	culprit  *test    // the test that has the defect, if one has
	oddities []string // their names
	rng      *rand.Rand
	named    int // how many tests have a name
}

func generate(seed uint64) *trial {
	tr := &trial{rng: rand.New(rand.NewPCG(seed, 0))}
	tr.defect = noDefect
	if !tr.oneIn(5) {
		tr.defect = pick(tr, defects...)
	}
	tr.drawOptions()
	for !tr.defect.fits(tr) {
		tr.drawOptions()
	}
	for _, name := range []string{"A", "B"}[:pick(tr, 1, 2)] {
		g := &group{name: name}
		tr.groups = append(tr.groups, g)
		for range pick(tr, 1, 2) {
			tr.insert(g, pick(tr, "", "write=0 wait"))
		}
	}
	tr.defect.plant(tr)
	for _, o := range oddities {
		if o.fits(tr) && tr.oneIn(6) {
			tr.oddities = append(tr.oddities, o.name)
			o.plant(tr)
		}
	}
	if tr.oneIn(3) {
		tr.markKnownFailures()
	}
	return tr
}

// drawOptions chooses the framework and cordon's flags.
func (tr *trial) drawOptions() {
	tr.framework = pick(tr, pytest, pytest, gtest, gtest, ctestBySuite, ctestByCase)
	tr.options = options{isolate: pick(tr, "test", "file", "batch"), guard: tr.oneIn(2), jobs: pick(tr, 1, 2), retries: pick(tr, 0, 0, 1, 2)}
	tr.initFirst = tr.oneIn(3)
	if tr.oneIn(4) {
		tr.shards = pick(tr, 2, 3)
	} else {
		tr.lastFailed = tr.oneIn(3) // which shards refuse
	}
}

// markKnownFailures adds tests that an override marks xfail, and may mark the culprit too.
func (tr *trial) markKnownFailures() {
	if tr.defect.intermittent && tr.defect.atEnd {
		return // it falls on whichever test ends first, and is that test's own if it has the process to itself
	}
	bodies := []string{"", "crash"}
	if !tr.defect.intermittent { // see steadily
		bodies = append(bodies, "fail", "alarm fail")
	}
	if tr.guard { // which then knows that the context lived, whatever other tests print
		bodies = append(bodies, "write=0 wait fail")
	}
	for range pick(tr, 1, 2) {
		t := tr.add(pick(tr, bodies...))
		t.known, t.excused = true, true
	}
	if tr.culprit != nil && tr.oneIn(2) {
		tr.culprit.known, tr.culprit.excused = tr.markOnCulprit()
	}
}

// add puts tests with these bodies into one of the groups, and returns the last.
func (tr *trial) add(bodies ...string) *test { return tr.insert(pick(tr, tr.groups...), bodies...) }

// insert puts tests with these bodies anywhere in the group, but in this order, and returns the last.
func (tr *trial) insert(g *group, bodies ...string) (last *test) {
	for _, body := range bodies {
		first := slices.Index(g.tests, last) + 1
		last = tr.newTest(body)
		g.tests = slices.Insert(g.tests, first+tr.rng.IntN(len(g.tests)+1-first), last)
	}
	return last
}

func (tr *trial) newTest(body string) *test {
	tr.named++
	return &test{name: fmt.Sprintf("t%02d", tr.named), body: body}
}

// withoutExcused returns the project as its own runner gets it, since that has no overrides.
func (p project) withoutExcused() project {
	groups := p.groups
	p.groups = nil
	for _, g := range groups {
		kept := *g
		kept.tests = slices.DeleteFunc(slices.Clone(g.tests), func(t *test) bool { return t.excused })
		p.groups = append(p.groups, &kept)
	}
	return p
}

func (tr *trial) oneIn(n int) bool { return tr.rng.IntN(n) == 0 }

func pick[T any](tr *trial, choices ...T) T { return choices[tr.rng.IntN(len(choices))] }
