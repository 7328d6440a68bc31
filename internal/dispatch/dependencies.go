package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

// dependencies holds tests back until those that they come after have ended:
// their fixtures, and what their build system says that they depend on.
type dependencies struct {
	gates     map[arrival][]*gate         // the gates that wait for each arrival
	closed    map[*test]int               // how many gates each test still waits behind
	fixtures  map[*test][]*plan.Set       // the required sets that each test is in
	failed    map[*plan.Set]*test         // a test of the set that did not pass
	relisting map[*plan.Relisting][]*test // the tests that wait only for their entry to be listed again
}

// milestone is a point on a test's way that others may wait for.
type milestone int

const (
	ranOnce milestone = iota // one copy of it has ended
	judged
)

type arrival struct {
	test *test
	at   milestone
}

// gate opens when all the tests of a set have reached a milestone. One gate
// serves all that wait for the set, so 3,000 tests that wait for 3,000 others
// take 6,000 links, and not nine million.
type gate struct {
	left    int
	waiting []*test
}

// newDependencies links the tests. An endless test waits only for one copy of
// those before it, since their end may never come.
func newDependencies(tests []*test, byID map[string]*test, endless func(*test) bool) *dependencies {
	d := &dependencies{
		gates: map[arrival][]*gate{}, closed: map[*test]int{},
		fixtures: map[*test][]*plan.Set{}, failed: map[*plan.Set]*test{}, relisting: map[*plan.Relisting][]*test{},
	}
	gates, required := map[milestone]map[*plan.Set]*gate{ranOnce: {}, judged: {}}, map[*plan.Set]bool{}
	for _, t := range tests {
		if t.judged() {
			continue
		}
		at := judged
		if endless(t) {
			at = ranOnce
		}
		for _, set := range t.After {
			if gates[at][set] == nil {
				gates[at][set] = d.newGate(set, at, byID)
			}
			if g := gates[at][set]; g.left > 0 {
				g.waiting = append(g.waiting, t)
				d.closed[t]++
			}
		}
		for _, set := range t.Requires {
			required[set] = true
		}
	}
	for set := range required {
		for _, member := range set.Tests {
			t := byID[member.ID]
			d.fixtures[t] = append(d.fixtures[t], set)
			d.noteFailure(t)
		}
	}
	return d
}

func (d *dependencies) newGate(set *plan.Set, at milestone, byID map[string]*test) *gate {
	g := &gate{}
	for _, member := range set.Tests {
		if t := byID[member.ID]; !t.judged() {
			g.left++
			d.gates[arrival{t, at}] = append(d.gates[arrival{t, at}], g)
		}
	}
	return g
}

// free returns those of the tests that have no verdict, and wait for nothing.
func (d *dependencies) free(tests []*test) []*test {
	return slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t.judged() || d.closed[t] > 0 })
}

// reach notes that t has come to a milestone, and so to those before it. It
// returns the tests that this sets free.
func (d *dependencies) reach(t *test, last milestone) (free []*test) {
	d.noteFailure(t)
	for at := range last + 1 {
		for _, g := range d.gates[arrival{t, at}] {
			if g.left--; g.left == 0 {
				free = append(free, d.open(g)...)
			}
		}
		delete(d.gates, arrival{t, at})
	}
	return free
}

func (d *dependencies) open(g *gate) (free []*test) {
	for _, t := range g.waiting {
		if d.closed[t]--; d.closed[t] == 0 {
			free = append(free, t)
		}
	}
	return free
}

func (d *dependencies) noteFailure(t *test) {
	for _, set := range d.fixtures[t] {
		if d.failed[set] == nil && (t.status.Red() || t.status == result.NotRun) {
			d.failed[set] = t
		}
	}
}

// failedFixture returns a test that t requires and that did not pass, or nil.
func (d *dependencies) failedFixture(t *test) *test {
	for _, set := range t.Requires {
		if fixture := d.failed[set]; fixture != nil {
			return fixture
		}
	}
	return nil
}

// holdForRelisting returns those of the tests that can start now. The others' entries are listed again first.
func (d *Dispatcher) holdForRelisting(ready []*test) []*test {
	return slices.DeleteFunc(ready, func(t *test) bool {
		if t.Relisting == nil || d.waits.failedFixture(t) != nil {
			return false
		}
		if d.waits.relisting[t.Relisting] == nil {
			d.order(Relist{t.Relisting})
		}
		d.waits.relisting[t.Relisting] = append(d.waits.relisting[t.Relisting], t)
		return true
	})
}

// endRelisting lets an entry's tests start, with any that it has turned out to have.
func (d *Dispatcher) endRelisting(e Relisted) {
	held := d.waits.relisting[e.Relisting]
	delete(d.waits.relisting, e.Relisting)
	for _, made := range e.Made {
		if d.byID[made.ID] != nil {
			continue
		}
		t := &test{Test: made, place: len(d.tests)}
		d.tests, d.byID[t.ID], held = append(d.tests, t), t, append(held, t)
		d.unjudged++
		d.repeats.enter(t)
		d.waits.addBeside(held[0], t)
	}
	if d.stopped == nil {
		d.admit(held)
	}
}

// addBeside makes all that waits for a test, which has yet to start, wait for a new one too.
func (d *dependencies) addBeside(old, t *test) {
	d.fixtures[t] = d.fixtures[old]
	for at := range judged + 1 {
		d.gates[arrival{t, at}] = d.gates[arrival{old, at}]
		for _, g := range d.gates[arrival{t, at}] {
			g.left++
		}
	}
}

// reopenFixtures takes back the verdicts of the set-up tests that a resumed run
// needs again, for the tests that are left.
func reopenFixtures(tests []*test, byID map[string]*test) {
	left, seen := slices.DeleteFunc(slices.Clone(tests), (*test).judged), map[*plan.Set]bool{}
	for ; len(left) > 0; left = left[1:] {
		for _, set := range left[0].Requires {
			if seen[set] {
				continue
			}
			seen[set] = true
			for _, member := range set.Tests {
				if t := byID[member.ID]; t.judged() && !t.status.Red() {
					t.status, left = "", append(left, t)
				}
			}
		}
	}
}
