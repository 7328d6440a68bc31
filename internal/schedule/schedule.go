// Package schedule decides what may run beside what. It knows resources, and
// nothing of tests.
package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Need is what a job holds while it runs.
type Need struct {
	Slots   int // at least 1; more than there are means all of them
	Locks   []string
	Limit   Limit
	Claims  []Claim  // one for each GPU, all on different ones
	Avoid   []int    // GPUs that it must not be given
	Demands []Demand // each of another stock
}

// Limit bounds how many of the jobs that name it run at once. The zero Limit is none.
type Limit struct {
	Name string
	Jobs int
}

// Turns names the locks, the stocks and the limit at which the job takes turns with
// others. It is empty if there are none.
func (n Need) Turns() string {
	names := slices.Clip(n.Locks)
	for _, d := range n.Demands {
		names = append(names, d.Name)
	}
	if n.Limit.Jobs == 0 && len(names) == 0 {
		return ""
	}
	return n.Limit.Name + "\x00" + strings.Join(names, "\x00")
}

// Claim is a part of one GPU. The zero Claim fits anywhere that is not held alone.
type Claim struct {
	Share    float64 // of the GPU, up to 1
	Memory   int64   // that it must have
	Estimate int64   // memory that it is expected to use: room is kept, but an idle GPU always takes it
	Alone    bool
}

// GPU describes a device to the pool.
type GPU struct {
	Memory    int64
	Exclusive bool // one job at a time
}

// Grant is what a job was given.
type Grant struct {
	GPUs  []int   // for each claim
	Units [][]int // for each demand, the unit that gives each of its amounts
	need  Need
}

type device struct {
	GPU
	foreign int64 // memory that is not ours to use
	retired bool
	jobs    int
	alone   bool
	booked  int64
	served  int
}

// Pool is a machine's resources.
type Pool struct {
	slots, free int
	locks       map[string]bool
	limited     map[Limit]int    // how many jobs run under each
	stocks      map[string][]int // the free slots of each unit
	devices     []device
}

// NewPool returns a pool with everything free.
func NewPool(slots int, gpus []GPU) *Pool {
	p := &Pool{slots: slots, free: slots, locks: map[string]bool{}, limited: map[Limit]int{}, stocks: map[string][]int{}}
	for _, g := range gpus {
		p.devices = append(p.devices, device{GPU: g})
	}
	return p
}

// SetForeign says how much of a GPU's memory others hold.
func (p *Pool) SetForeign(gpu int, bytes int64) { p.devices[gpu].foreign = bytes }

// Retire gives out no more of a GPU.
func (p *Pool) Retire(gpu int) { p.devices[gpu].retired = true }

// Jobs returns how many jobs hold a part of the GPU.
func (p *Pool) Jobs(gpu int) int { return p.devices[gpu].jobs }

// Full reports whether no job at all could start.
func (p *Pool) Full() bool { return p.free == 0 }

// Refuses says why n could not be granted even if nothing were running, or "".
func (p *Pool) Refuses(n Need) string {
	taken := slices.Clone(n.Avoid)
	for _, i := range largestFirst(n.Claims) {
		gpu := p.best(taken, func(d *device) bool { return d.could(n.Claims[i]) })
		switch {
		case gpu >= 0:
			taken = append(taken, gpu)
		case n.Claims[i].Memory > 0:
			return fmt.Sprintf("it needs %d MiB of GPU memory, and no GPU has that much free", n.Claims[i].Memory>>20)
		default:
			return fmt.Sprintf("it needs %d GPUs, and this run has %d", len(n.Claims), len(taken))
		}
	}
	return ""
}

// Round is one pass over a queue. A job that can't start keeps what it waits
// for from the jobs behind it, so none starves.
type Round struct {
	pool   *Pool
	closed bool
	gpus   []int
	locks  []string
	stocks []string
}

// Round begins a pass.
func (p *Pool) Round() *Round { return &Round{pool: p} }

// Over reports whether no later job can start in this round.
func (r *Round) Over() bool { return r.closed || r.pool.Full() }

// Take grants n if it can start now.
func (r *Round) Take(n Need) (Grant, bool) {
	p := r.pool
	n.Slots = min(max(n.Slots, 1), p.slots)
	if r.Over() || n.Slots > p.free {
		r.closed = true
		return Grant{}, false
	}
	if n.Limit.Jobs > 0 && p.limited[n.Limit] >= n.Limit.Jobs {
		r.keep(n.Locks)
		return Grant{}, false
	}
	taken := func(l string) bool { return p.locks[l] || slices.Contains(r.locks, l) }
	if slices.ContainsFunc(n.Locks, taken) {
		r.keep(n.Locks)
		return Grant{}, false
	}
	units, ok := r.draw(n.Demands)
	if !ok {
		r.keep(n.Locks)
		return Grant{}, false
	}
	gpus, ok := r.place(n, func(d *device, c Claim) bool { return d.could(c) && d.fits(c) })
	if !ok {
		awaited, _ := r.place(n, (*device).could)
		r.gpus = append(r.gpus, awaited...)
		r.keep(n.Locks)
		return Grant{}, false
	}
	g := Grant{GPUs: gpus, Units: units, need: n}
	p.hold(g, 1)
	return g, true
}

func (r *Round) keep(locks []string) {
	for _, l := range locks {
		if !slices.Contains(r.locks, l) {
			r.locks = append(r.locks, l)
		}
	}
}

// place finds each claim its own GPU among those that no waiting job keeps.
// If it fails, it returns those that it had found.
func (r *Round) place(n Need, suits func(*device, Claim) bool) ([]int, bool) {
	claims := n.Claims
	gpus, taken := make([]int, len(claims)), slices.Concat(r.gpus, n.Avoid)
	for _, i := range largestFirst(claims) {
		if gpus[i] = r.pool.best(taken, func(d *device) bool { return suits(d, claims[i]) }); gpus[i] < 0 {
			return taken[len(r.gpus)+len(n.Avoid):], false
		}
		taken = append(taken, gpus[i])
	}
	return gpus, true
}

// Release returns what Take granted.
func (p *Pool) Release(g Grant) { p.hold(g, -1) }

func (p *Pool) hold(g Grant, sign int) {
	p.free -= sign * g.need.Slots
	p.limited[g.need.Limit] += sign
	for _, l := range g.need.Locks {
		p.locks[l] = sign > 0
	}
	for i, d := range g.need.Demands {
		for k, unit := range g.Units[i] {
			p.stocks[d.Name][unit] -= sign * d.Amounts[k]
		}
	}
	for i, gpu := range g.GPUs {
		d, c := &p.devices[gpu], g.need.Claims[i]
		d.jobs += sign
		d.served += max(sign, 0)
		d.booked += int64(sign) * d.size(c)
		d.alone = sign > 0 && (c.Alone || d.Exclusive)
	}
}

// best returns the least loaded GPU that suits and is not taken, or -1.
func (p *Pool) best(taken []int, suits func(*device) bool) int {
	best := -1
	for i := range p.devices {
		d := &p.devices[i]
		if slices.Contains(taken, i) || !suits(d) {
			continue
		}
		if best < 0 || cmp.Or(d.jobs-p.devices[best].jobs, d.served-p.devices[best].served) < 0 {
			best = i
		}
	}
	return best
}

// largestFirst orders claims so that a small one can't take the only GPU that
// a large one could use.
func largestFirst(claims []Claim) []int {
	order := make([]int, len(claims))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claims[b].Memory, claims[a].Memory) })
	return order
}

func (d *device) size(c Claim) int64 {
	return max(int64(c.Share*float64(d.Memory)), c.Memory, c.Estimate)
}

// could reports whether d would take c if it were idle. A device that does not
// tell its memory has room for anything.
func (d *device) could(c Claim) bool {
	return !d.retired && (c.Memory == 0 || d.Memory == 0 || c.Memory <= d.Memory-d.foreign)
}

// fits reports whether d has room for c now.
func (d *device) fits(c Claim) bool {
	return d.jobs == 0 || !d.alone && !c.Alone && (d.Memory == 0 || d.booked+d.size(c) <= d.Memory-d.foreign)
}
