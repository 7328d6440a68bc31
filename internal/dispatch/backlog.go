package dispatch

import (
	"cmp"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// longTest is the length from which a test is worth taking out of its place, so that it
// does not begin as the others end.
const longTest = 2 * time.Second

// backlog is the tests that can share a batch, and that no process has taken yet.
//
// They lie in stretches, in the order of the plan. A process that is fed works through a
// stretch of its own, so that its files and fixtures stay together. When that is used
// up, it takes one that nobody has, or else a part of the longest.
type backlog struct {
	hungriest *instance         // the test that needs most of a GPU, and so stands for all
	first     result.Conditions // of each test's first attempt
	long      []*instance       // those that history knows to be long, the longest first
	stretches []*stretch
	waiting   int // how many tests those hold in all
	running   int // how many jobs have taken tests, and have not ended
	feeding   int // how many of those are fed
	pace

	failures int // that its processes have told of
	expected int // how many have been provided for
}

type stretch struct {
	tests []*instance
	owner *job // or nil
}

func newBacklog(instances []*instance, first result.Conditions, h *history.History) *backlog {
	length := func(in *instance) time.Duration { return h.Tests[in.ID].Work() }
	b := &backlog{first: first, hungriest: slices.MaxFunc(instances, func(a, b *instance) int {
		return cmp.Compare(h.Tests[a.ID].Memory, h.Tests[b.ID].Memory)
	})}
	var others []*instance
	for _, in := range instances {
		if length(in) >= longTest {
			b.long, b.waiting = append(b.long, in), b.waiting+1
		} else {
			others = append(others, in)
		}
	}
	slices.SortStableFunc(b.long, func(x, y *instance) int { return cmp.Compare(length(y), length(x)) })
	b.add(others)
	return b
}

// newJob returns a job that will take its tests as it starts. Until then, one stands for them.
func (b *backlog) newJob() *job {
	return &job{instances: []*instance{b.hungriest}, Conditions: b.first, backlog: b}
}

func (b *backlog) isUnserved() bool { return b.running == 0 }

// add puts tests at the back, as a stretch of their own.
func (b *backlog) add(tests []*instance) {
	b.stretches, b.waiting = append(b.stretches, &stretch{tests: tests}), b.waiting+len(tests)
}

// takeLong removes the longest test, if any is known to be long.
func (b *backlog) takeLong() []*instance { return b.takeFrom(&b.long, 1) }

// take removes up to n tests from the job's stretch.
func (b *backlog) take(j *job, n int) []*instance {
	if s := b.stretchFor(j); s != nil {
		return b.takeFrom(&s.tests, n)
	}
	return nil
}

func (b *backlog) takeFrom(tests *[]*instance, n int) (taken []*instance) {
	n = min(n, len(*tests))
	taken, *tests, b.waiting = (*tests)[:n:n], (*tests)[n:], b.waiting-n
	return taken
}

// takeAll empties the backlog.
func (b *backlog) takeAll() []*instance {
	all := b.takeFrom(&b.long, len(b.long))
	for _, s := range b.stretches {
		all = append(all, b.takeFrom(&s.tests, len(s.tests))...)
	}
	return all
}

// ownedBy returns the stretch that the job is working through, or nil. A nil job owns
// those that are free.
func (b *backlog) ownedBy(j *job) *stretch {
	b.stretches = slices.DeleteFunc(b.stretches, func(s *stretch) bool { return len(s.tests) == 0 })
	if i := slices.IndexFunc(b.stretches, func(s *stretch) bool { return s.owner == j }); i >= 0 {
		return b.stretches[i]
	}
	return nil
}

// stretchFor finds the job a stretch, or returns nil if no test is left in any.
func (b *backlog) stretchFor(j *job) *stretch {
	s := cmp.Or(b.ownedBy(j), b.ownedBy(nil))
	if s == nil && len(b.stretches) > 0 {
		longest := slices.MaxFunc(b.stretches, func(x, y *stretch) int { return len(x.tests) - len(y.tests) })
		cut := placeToCut(longest.tests)
		s = &stretch{tests: longest.tests[cut:]}
		longest.tests, b.stretches = longest.tests[:cut:cut], append(b.stretches, s)
	}
	if s != nil {
		s.owner = j
	}
	return s
}

// release frees what is left of the job's stretch.
func (b *backlog) release(j *job) {
	if s := b.ownedBy(j); s != nil {
		s.owner = nil
	}
}

// placeToCut returns the start of the file that is nearest to the middle of the tests
// or, if they are all of one file, the middle.
func placeToCut(tests []*instance) int {
	middle := len(tests) / 2
	grouper, grouped := tests[0].Case.Program.(suites.Grouper)
	for distance := 0; grouped && distance <= middle; distance++ {
		for _, i := range []int{middle - distance, middle + distance} {
			if 0 < i && i < len(tests) && grouper.Group(tests[i-1].Case) != grouper.Group(tests[i].Case) {
				return i
			}
		}
	}
	return middle
}

// pace is how fast a backlog's tests have gone in this run.
type pace struct {
	done int
	took time.Duration
}

func (p *pace) count(took time.Duration) { p.done, p.took = p.done+1, p.took+took }

// testsIn returns how many tests take that long. Some test must have been counted.
func (p *pace) testsIn(d time.Duration) int {
	return int(d / (p.took/time.Duration(p.done) + time.Microsecond))
}
