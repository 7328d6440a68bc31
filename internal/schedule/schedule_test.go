package schedule

import (
	"cmp"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // The command line may choose another.

func on(claims ...Claim) Need { return Need{Claims: claims} }

func TestRound(t *testing.T) {
	one, two := []GPU{{Memory: 100}}, []GPU{{Memory: 100}, {Memory: 10}}
	part, alone, locked := on(Claim{Share: 0.4}), on(Claim{Alone: true}), Need{Locks: []string{"a"}}
	for name, c := range map[string]struct {
		gpus  []GPU
		queue []Need
		want  string // for each job: the GPUs that it gets, + for none, or - if it waits
	}{
		"four slots":                       {nil, make([]Need, 5), "+ + + + -"},
		"too many slots mean all":          {nil, []Need{{Slots: 9}, {}}, "+ -"},
		"a wide job is not overtaken":      {nil, []Need{{}, {Slots: 4}, {}}, "+ - -"},
		"a lock holds up only its users":   {nil, []Need{locked, locked, {}}, "+ - +"},
		"a waiting job keeps its locks":    {nil, []Need{locked, {Locks: []string{"a", "b"}}, {Locks: []string{"b"}}}, "+ - -"},
		"shares add up":                    {one, []Need{part, part, part, {}}, "0 0 - +"},
		"a waiting job keeps its GPU":      {one, []Need{part, alone, part}, "0 - -"},
		"an idle GPU takes any estimate":   {one, []Need{on(Claim{Estimate: 999}), on(Claim{})}, "0 -"},
		"an exclusive GPU takes one":       {[]GPU{{Exclusive: true}}, []Need{part, part}, "0 -"},
		"unknown memory has room":          {[]GPU{{}}, []Need{on(Claim{Estimate: 9}), part}, "0 0"},
		"load is spread":                   {two, []Need{part, part, part}, "0 1 0"},
		"the large claim gets the big GPU": {two, []Need{on(Claim{}, Claim{Memory: 50})}, "10"},
	} {
		var got []string
		round := NewPool(4, c.gpus).Round()
		for _, n := range c.queue {
			g, ok := round.Take(n)
			gpus := ""
			for _, gpu := range g.GPUs {
				gpus += strconv.Itoa(gpu)
			}
			if !ok {
				gpus = "-"
			}
			got = append(got, cmp.Or(gpus, "+"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRefuses(t *testing.T) {
	p := NewPool(1, []GPU{{Memory: 8 << 20}, {Memory: 8 << 20}})
	p.SetForeign(0, 4<<20)
	p.Retire(1)
	for want, n := range map[string]Need{
		"":                                    on(Claim{Memory: 4 << 20, Estimate: 1 << 40}),
		"it needs 2 GPUs, and this run has 1": on(Claim{}, Claim{}),
		"it needs 5 MiB of GPU memory, and no GPU has that much free": on(Claim{Memory: 5 << 20}),
	} {
		if got := p.Refuses(n); got != want {
			t.Errorf("%+v: got %q, want %q", n, got, want)
		}
	}
}

// machine runs jobs on a pool, and checks each grant by its own accounts.
type machine struct {
	*Pool
	t       *rapid.T
	size    int
	gpus    []GPU
	usable  []int64
	running []job
}

type job struct {
	Need
	grant Grant
}

func drawMachine(t *rapid.T) *machine {
	m := &machine{t: t, size: rapid.IntRange(1, 8).Draw(t, "slots")}
	for range rapid.IntRange(0, 3).Draw(t, "gpus") {
		m.gpus = append(m.gpus, rapid.SampledFrom([]GPU{{Memory: 100}, {Memory: 60}, {Memory: 100, Exclusive: true}}).Draw(t, "gpu"))
	}
	m.Pool = NewPool(m.size, m.gpus)
	for i, g := range m.gpus {
		foreign := rapid.Int64Range(0, 50).Draw(t, "foreign")
		m.SetForeign(i, foreign)
		m.usable = append(m.usable, g.Memory-foreign)
	}
	return m
}

// drawNeeds returns one or more needs that the pool does not refuse.
func (m *machine) drawNeeds(label string) []Need {
	claim := rapid.SampledFrom([]Claim{{}, {Share: 0.25}, {Alone: true}, {Share: 1}, {Memory: 30}, {Memory: 70}, {Estimate: 20}, {Estimate: 500}})
	need := rapid.Custom(func(t *rapid.T) Need {
		n := Need{
			Slots:  rapid.SampledFrom([]int{0, 1, 1, 1, 2, 99}).Draw(t, "slots"),
			Locks:  rapid.SampledFrom([][]string{nil, nil, nil, {"a"}, {"b"}, {"a", "b"}}).Draw(t, "locks"),
			Claims: rapid.SliceOfN(claim, 0, len(m.gpus)).Draw(t, "claims"),
		}
		if m.Refuses(n) != "" {
			n.Claims = nil
		}
		return n
	})
	return rapid.SliceOfN(need, 1, 30).Draw(m.t, label)
}

func (m *machine) start(r *Round, n Need) bool {
	g, ok := r.Take(n)
	if ok {
		m.running = append(m.running, job{n, g})
		m.audit()
	}
	return ok
}

func (m *machine) finish(i int) {
	m.Release(m.running[i].grant)
	m.running = slices.Delete(m.running, i, i+1)
}

func (m *machine) audit() {
	slots, locks, claims := 0, []string{}, map[int][]Claim{}
	for _, j := range m.running {
		slots += min(max(j.Slots, 1), m.size)
		locks = append(locks, j.Locks...)
		if len(j.grant.GPUs) != len(j.Claims) || repeats(j.grant.GPUs) {
			m.t.Fatalf("GPUs %v for %+v", j.grant.GPUs, j.Claims)
		}
		for i, gpu := range j.grant.GPUs {
			claims[gpu] = append(claims[gpu], j.Claims[i])
		}
	}
	if slots > m.size || repeats(locks) {
		m.t.Fatalf("%d of %d slots are held, and locks %q", slots, m.size, locks)
	}
	for gpu, held := range claims {
		required, expected, alone := int64(0), int64(0), m.gpus[gpu].Exclusive
		for _, c := range held {
			required += c.Memory
			expected += c.Estimate + int64(c.Share*float64(m.gpus[gpu].Memory))
			alone = alone || c.Alone
		}
		if required > m.usable[gpu] || len(held) > 1 && (alone || required+expected > m.usable[gpu]) {
			m.t.Fatalf("GPU %d, with %d usable, holds %+v", gpu, m.usable[gpu], held)
		}
	}
}

func repeats[T cmp.Ordered](s []T) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(s)))) < len(s)
}

func TestEveryQueueFinishesWithinItsResources(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawMachine(t)
		for queue := m.drawNeeds("queue"); len(queue) > 0; {
			round := m.Round()
			queue = slices.DeleteFunc(queue, func(n Need) bool { return m.start(round, n) })
			if len(m.running) == 0 {
				t.Fatalf("nothing runs, and %+v wait", queue)
			}
			m.finish(rapid.IntRange(0, len(m.running)-1).Draw(t, "ends"))
		}
	})
}

func TestNoJobStarvesAheadOfAnEndlessQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawMachine(t)
		stream := m.drawNeeds("stream")
		for _, n := range stream {
			m.start(m.Round(), n)
		}
		for _, waiting := range m.drawNeeds("waiting") {
			for ended := 0; ; ended++ {
				round := m.Round()
				if m.start(round, waiting) {
					break
				}
				// It may wait out the running jobs once for each thing that it needs.
				if ended > m.size*(2+len(m.gpus)) {
					t.Fatalf("%+v still waits after %d jobs have ended", waiting, ended)
				}
				for _, n := range stream {
					m.start(round, n)
				}
				m.finish(0)
			}
		}
	})
}
