package dispatch

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
)

// GPU describes one of the run's devices. Events and orders name it by its
// place in [Options.GPUs].
type GPU struct {
	UUID string
	MPS  bool // a fault on it reaches every process there
	schedule.GPU
}

// machine is the run's slots and GPUs: what is in use, and what is known of each GPU.
type machine struct {
	slots int
	pool  *schedule.Pool
	whole *schedule.Pool // the machine with nothing on it, and nothing lost
	gpus  []gpuState
}

type gpuState struct {
	GPU
	otherUsers bool // someone else has used it during the run
	lost       bool
}

func newMachine(slots int, gpus []GPU) *machine {
	m := &machine{slots: slots}
	var devices []schedule.GPU
	for _, g := range gpus {
		m.gpus, devices = append(m.gpus, gpuState{GPU: g}), append(devices, g.GPU)
	}
	m.pool, m.whole = schedule.NewPool(slots, devices), schedule.NewPool(slots, devices)
	return m
}

// need returns the resources that a job holds while it runs.
func (m *machine) need(j *job, h *history.History) schedule.Need {
	t := j.instances[0].Test
	claim := schedule.Claim{Share: t.GPU.Share, Memory: t.GPU.Memory, Alone: t.GPU.Whole}
	n := schedule.Need{Slots: t.Launcher.Ranks, Claims: slices.Repeat([]schedule.Claim{claim}, t.GPU.Count)}
	if needs := t.Case.Needs; needs != nil {
		n.Slots, n.Demands = max(n.Slots, needs.Processors), needs.Demands
		if t.GPU.Count == 0 && len(m.gpus) > 0 {
			for i, share := range needs.GPUs {
				if i < len(m.gpus) || needs.GPUsBind {
					n.Claims = append(n.Claims, schedule.Claim{Share: share, Alone: share == 1})
				}
			}
		}
	}
	if g := t.Source.Group; g.Jobs > 0 {
		n.Limit = schedule.Limit{Name: g.Name, Jobs: g.Jobs}
	}
	if n.Locks = t.Locks; t.Serial {
		n.Slots = m.slots
	}
	switch {
	case t.GPU.None:
		n.Claims = nil
	case len(n.Claims) == 0 && len(m.gpus) > 0:
		n.Claims = []schedule.Claim{{}}
	}
	for i := range n.Claims {
		c := &n.Claims[i]
		// A fault on purpose would make suspects of its neighbours.
		c.Alone = c.Alone || !j.Changes.Has(result.SharedGPU) || t.ExpectFault
		for _, in := range j.instances {
			c.Estimate = max(c.Estimate, h.Tests[in.ID].Memory)
		}
	}
	return n
}

// elsewhere keeps a job off the GPUs on which these attempts failed, if others will do.
func (m *machine) elsewhere(n schedule.Need, attempts []result.Attempt) schedule.Need {
	other := n
	for i, g := range m.gpus {
		if slices.ContainsFunc(attempts, func(a result.Attempt) bool { return a.Status.Red() && slices.Contains(a.GPUs, g.UUID) }) {
			other.Avoid = append(other.Avoid, i)
		}
	}
	if len(other.Avoid) == 0 || m.pool.Refuses(other) != "" {
		return n
	}
	return other
}

// tooSmall says why the machine could never meet a need, or "".
func (m *machine) tooSmall(n schedule.Need) string { return m.whole.Refuses(n) }

func (m *machine) setForeign(e ForeignMemory) {
	m.pool.SetForeign(e.GPU, e.Bytes)
	m.gpus[e.GPU].otherUsers = m.gpus[e.GPU].otherUsers || e.OtherUsers
}

// lose gives out no more of a GPU. It returns a message for the user, unless
// the GPU was lost before.
func (m *machine) lose(e GPULost) (message string, news bool) {
	g := &m.gpus[e.GPU]
	if g.lost {
		return "", false
	}
	g.lost = true
	m.pool.Retire(e.GPU)
	return fmt.Sprintf("%s was lost: %s", g.UUID, e.Why), true
}

// lost returns how many GPUs have been lost.
func (m *machine) lost() (n int) {
	for _, g := range m.gpus {
		if g.lost {
			n++
		}
	}
	return n
}
