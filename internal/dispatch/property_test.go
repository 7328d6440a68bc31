package dispatch

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/suites"
)

var (
	firstSeed = flag.Uint64("seed", rand.Uint64N(1<<40), "the seed of the first random run")
	seeds     = flag.Uint64("seeds", 3000, "how many random runs each property must hold for")
)

// Whatever the plan and whatever happens: each test gets exactly one verdict, no
// resource is over-committed, tests keep their order, the run ends, and no
// finding or fault ends green.
func TestRandomRunsKeepThePromises(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if s := simulate(newScenario(seed)); len(s.wrongs) > 0 {
			const shown = 150
			trace := s.trace[max(0, len(s.trace)-shown):]
			t.Fatalf("-seed %d: %s\n%+v\n%s", seed, s.wrongs[0], s.options, strings.Join(trace, "\n"))
		}
	}
}

// scenario is a random plan on a random machine.
type scenario struct {
	*rand.Rand
	options Options
	tests   []*plan.Test
	trouble float64 // the chance of each way in which a process can go wrong
	mishaps float64 // the chance, at each step, of each way in which the machine can
	// habit, unless 0, seeds how each test ends, which is then the same every
	// time. Only that can show a loop of reruns.
	habit uint64
}

func (s scenario) chance(p float64) bool { return s.Float64() < p }

const gpuMemory = 1000

// batchable is a program whose tests can share a process.
type batchable struct {
	suites.Program
	suites.Batcher
	name string
}

// feedable is one whose process can also ask for them one by one. A case's file is its group.
type feedable struct {
	batchable
	suites.Feeder
}

func (feedable) Group(c suites.Case) string { return c.File }

func newScenario(seed uint64) scenario {
	s := scenario{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.trouble, s.mishaps = pick(s.Rand, 0.02, 0.1, 0.5), pick(s.Rand, 0, 0, 0.02)
	s.habit, s.options = pick(s.Rand, 0, seed), s.newOptions()
	source, tool := &plan.Source{Group: &plan.Group{}}, pick(s.Rand, "", "", "tool")
	source.Group.Jobs = pick(s.Rand, 0, 0, 0, 1, 2)
	var entries []*plan.Set
	for n := range 1 + s.IntN(6) {
		entries = append(entries, s.newEntry(fmt.Sprint("e", n), source, tool, entries))
		s.tests = append(s.tests, entries[n].Tests...)
	}
	s.Shuffle(len(s.tests), func(i, j int) { s.tests[i], s.tests[j] = s.tests[j], s.tests[i] })
	for _, t := range s.tests {
		if t.SharedFile != nil {
			t.SharedFile.Tests = append(t.SharedFile.Tests, t)
		}
	}
	return s
}

func (s scenario) newOptions() Options {
	policy := verdict.Policy{Changes: checkers.All.Changes(), Diagnose: s.chance(0.7), FaultTool: pick(s.Rand, "", "tool")}
	o := plainOptions(1+s.IntN(5), pick(s.Rand, 0, 1, 1, 2, 3), policy)
	o.FailedFirst, o.FailFlaky, o.MaxFail = s.chance(0.2), s.chance(0.2), pick(s.Rand, 0, 0, 0, 1, 3)
	if s.chance(0.2) {
		o.Repeat, o.UntilFail = pick(s.Rand, 0, 3), s.chance(0.5)
	} else {
		policy.Retries = s.IntN(3)
	}
	for i := range o.GPUs {
		o.GPUs[i].Exclusive, o.GPUs[i].MPS = s.chance(0.1), s.chance(0.1)
	}
	o.Policy = func(t *plan.Test) verdict.Policy {
		p := policy
		p.ExpectFault = t.ExpectFault
		return p
	}
	fast, guard := s.chance(0.3), s.chance(0.4)
	plain := o.First
	o.OwnConnections, o.First = fast, func(t *plan.Test) result.Conditions {
		c := plain(t)
		if guard && t.Tool == "" && !t.ExpectFault {
			c.Changes = c.Changes.With(checkers.All.Screening()...).With(result.PoolsOff)
		}
		c.Changes.Put(result.FastStart, fast)
		return c
	}
	return o
}

// newEntry returns some tests that have the same needs, and may wait for earlier ones.
func (s scenario) newEntry(name string, source *plan.Source, tool string, earlier []*plan.Set) *plan.Set {
	like := plan.Test{Source: source, Settings: &plan.Settings{}}
	like.Isolate = config.Isolation(pick(s.Rand, config.Isolations()...))
	like.Tool, like.Case.Program = tool, pick[suites.Program](s.Rand, &batchable{name: name}, &feedable{})
	if s.chance(0.4) {
		like.Case.Needs = &suites.Needs{Entry: name, Processors: s.IntN(4)}
	}
	if len(s.options.GPUs) > 0 && s.chance(0.4) {
		like.GPU = pick(s.Rand,
			config.GPURequest{None: true}, config.GPURequest{Count: 1, Whole: true}, config.GPURequest{Count: 2, Whole: true},
			config.GPURequest{Count: 1, Share: 0.4}, config.GPURequest{Count: 1, Memory: 600})
	}
	for _, set := range earlier {
		switch s.IntN(7) {
		case 0:
			like.After = append(like.After, set)
		case 1:
			like.After, like.Requires = append(like.After, set), append(like.Requires, set)
			for _, t := range set.Tests {
				t.Fixture = true
			}
		}
	}
	set, file := &plan.Set{}, &plan.Set{}
	size := pick(s.Rand, 1, 1, 3, 12)
	if s.chance(0.01) {
		size = 2 * firstPortion
	}
	for n := range size {
		t := like
		t.Settings = new(*like.Settings)
		if s.chance(0.2) {
			t.Serial, t.Locks = s.chance(0.2), pick(s.Rand, nil, []string{"a"}, []string{"a", "b"}, []string{"b"})
		}
		t.ID, t.ExpectFault = fmt.Sprint(name, "/", n), s.chance(0.03)
		t.Case.File = fmt.Sprint(n / 5)
		if s.chance(0.03) {
			t.Case.Settled = &suites.Outcome{Status: pick(s.Rand, result.Skipped, result.Error)}
		}
		if s.chance(0.3) {
			s.options.History.Tests[t.ID] = history.Test{Duration: result.Seconds(s.IntN(20)), Batched: pick(s.Rand, nil, new(result.Seconds(3))), Memory: s.Int64N(gpuMemory)}
			s.options.History.Failed[t.ID] = s.chance(0.3)
		}
		set.Tests = append(set.Tests, &t)
		if t.Isolate == config.PerFile && !t.ExpectFault && t.Case.Settled == nil {
			t.SharedFile = file
		}
	}
	return set
}

// plainOptions are those of a run with no flags.
func plainOptions(slots, gpus int, policy verdict.Policy) Options {
	o := Options{
		Slots: slots, History: &history.History{Tests: map[string]history.Test{}, Failed: map[string]bool{}},
		First: func(t *plan.Test) result.Conditions {
			c := result.Conditions{Purpose: result.First}
			c.Needs.Put(result.NeedsFile, t.SharedFile != nil)
			c.Changes.Put(result.SharedGPU, gpus > 0)
			c.Changes.Put(result.SharedFolder, t.Entry() != "")
			return c
		},
		Policy: func(*plan.Test) verdict.Policy { return policy },
	}
	for i := range gpus {
		o.GPUs = append(o.GPUs, GPU{UUID: fmt.Sprint("GPU-", i), GPU: schedule.GPU{Memory: gpuMemory}})
	}
	return o
}
