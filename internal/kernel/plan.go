package kernel

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// fewTests is how many tests a kernel gets, if they all launch it in different ways.
	fewTests = 3
	// smallPlan is about how many checks of one tool a GPU makes at once. Up to there, more tests cost little time.
	smallPlan = 8
	// leastCost, in seconds, stands for what any test costs under a tool.
	leastCost = 0.1
)

// Run is a test under a tool.
type Run struct{ Test, Tool string }

// Request is what --sanitize was asked for.
type Request struct {
	OnlyChanged bool
	Tools       check.Tools
	Spared      map[Run]bool // by the config
}

// Plan returns the second plan of --sanitize: a few cheap tests for each changed kernel,
// or for each of the project's, under every tool that can find anything there. Those
// that reach every kernel once come first. It also returns the tools that each kernel is due, by its id.
func Plan(req Request, results []result.Result, kernels []result.Kernel) (runs []Run, wanted map[string]result.Set[string]) {
	wanted = map[string]result.Set[string]{}
	var rounds [][]Run
	for _, tool := range req.Tools {
		goals := req.goals(tool, results, kernels)
		for _, g := range goals {
			wanted[g.kernel] = wanted[g.kernel].With(tool.Name)
		}
		for round, tests := range choose(goals) {
			if round == len(rounds) {
				rounds = append(rounds, nil)
			}
			for _, t := range tests {
				if !t.HasCheck(tool.Name) { // before the run was resumed
					rounds[round] = append(rounds[round], Run{t.ID, tool.Name})
				}
			}
		}
	}
	runs = slices.Concat(rounds...)
	planned := map[Run]bool{}
	for _, run := range runs {
		planned[run] = true
	}
	// Such a test may launch any kernel.
	for _, r := range results {
		if !r.HidesLaunches() || !canCheck(&r) {
			continue
		}
		for _, tool := range req.Tools {
			if run := (Run{r.ID, tool.Name}); !req.Spared[run] && !r.HasCheck(tool.Name) && !planned[run] {
				runs = append(runs, run)
			}
		}
	}
	return runs, wanted
}

// canCheck reports whether a run of the test under a tool would say anything new.
func canCheck(r *result.Result) bool { return r.Status == result.Passed || r.Status == result.Flaky }

// goal is a kernel that one tool is to check.
type goal struct {
	kernel  string
	options []option
	tests   int                    // how many of them are chosen
	covered map[result.Launch]bool // by those
}

// option is a test that launches a goal's kernel.
type option struct {
	*candidate
	goal     *goal
	launches []result.Launch
}

// candidate is a test that may be chosen.
type candidate struct {
	*result.Result
	options []option
	chosen  bool
}

// goals returns the kernels that the tool is to check. Those with the fewest tests are
// first, since the tests that they force on the plan may cover others.
func (req Request) goals(tool check.Tool, results []result.Result, kernels []result.Kernel) (goals []*goal) {
	own, byKernel := map[string]result.Kernel{}, map[string]*goal{}
	for _, k := range kernels {
		if k.Own {
			own[k.ID] = k
		}
	}
	for i := range results {
		c := &candidate{Result: &results[i]}
		if req.Spared[Run{c.ID, tool.Name}] {
			continue
		}
		for _, use := range cmp.Or(c.Launched, &result.Launched{}).Kernels {
			k, isOwn := own[use.Kernel]
			if !isOwn || req.OnlyChanged && use.Changed == "" || !canFindAnything(tool, k, use, c.Launched) {
				continue
			}
			if byKernel[k.ID] == nil {
				byKernel[k.ID] = &goal{kernel: k.ID, covered: map[result.Launch]bool{}}
				goals = append(goals, byKernel[k.ID])
			}
			if o := (option{c, byKernel[k.ID], use.Launches}); canCheck(c.Result) {
				o.goal.options, c.options = append(o.goal.options, o), append(c.options, o)
			}
		}
	}
	slices.SortStableFunc(goals, func(a, b *goal) int { return len(a.options) - len(b.options) })
	return goals
}

func canFindAnything(tool check.Tool, k result.Kernel, use result.Use, launched *result.Launched) bool {
	switch tool.OnlyWith {
	case check.SharedMemory:
		return k.SharedMemory || k.Fingerprint == "" || slices.ContainsFunc(use.Launches, func(l result.Launch) bool { return l.SharedBytes > 0 })
	case check.AsynchronousWork:
		return launched.Asynchronous
	}
	return true
}

// choose returns rounds of tests. After the first, each goal has a test. Each later one gives
// it a test that launches it in a new way or, while the plan is small, any other.
func choose(goals []*goal) (rounds [][]*candidate) {
	chosen := 0
	for round := 1; round <= max(fewTests, smallPlan); round++ {
		var tests []*candidate
		for _, g := range goals {
			small := chosen < smallPlan
			best, found := g.best(round)
			if !found || g.tests >= round || !small && (round > fewTests || best.news() == 0) {
				continue
			}
			best.choose()
			tests, chosen = append(tests, best.candidate), chosen+1
		}
		rounds = append(rounds, tests)
	}
	return rounds
}

// best returns the cheapest test that adds something. A cheap test is often too small or too
// round to reach a bug, so the second round looks first for more threads, and the later
// ones for uneven sizes.
func (g *goal) best(round int) (best option, found bool) {
	left := slices.DeleteFunc(slices.Clone(g.options), func(o option) bool { return o.chosen })
	if len(left) == 0 {
		return best, false
	}
	return slices.MinFunc(left, func(a, b option) int {
		wider, moreUneven := 0, 0
		if round == 2 {
			wider = b.most(width) - a.most(width)
		}
		if round >= 2 {
			moreUneven = b.most(uneven) - a.most(uneven)
		}
		return cmp.Or(min(b.news(), 1)-min(a.news(), 1), wider, moreUneven, cmp.Compare(a.cost(), b.cost()))
	}), true
}

// news counts its ways to launch the kernel that no chosen test has.
func (o option) news() (n int) {
	for _, l := range o.launches {
		if !o.goal.covered[l] {
			n++
		}
	}
	return n
}

// most returns the highest measure of any of its launches.
func (o option) most(measure func(result.Launch) int) (highest int) {
	for _, l := range o.launches {
		highest = max(highest, measure(l))
	}
	return highest
}

func uneven(l result.Launch) int { return l.Uneven }

// width returns a launch's threads, of which more than two blocks add only time.
func width(l result.Launch) int { return product(l.Block) * min(product(l.Grid), 2) }

func product(dimensions string) int {
	all := 1
	for side := range strings.SplitSeq(dimensions, "x") {
		n, _ := strconv.Atoi(side)
		all *= n
	}
	return all
}

// cost is its time for each goal that it serves.
func (c *candidate) cost() float64 {
	return (float64(c.Duration) + leastCost) / float64(len(c.options))
}

func (c *candidate) choose() {
	c.chosen = true
	for _, o := range c.options {
		if o.news() > 0 {
			o.goal.tests++
		}
		for _, l := range o.launches {
			o.goal.covered[l] = true
		}
	}
}
