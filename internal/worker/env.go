package worker

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// environment returns what the job's tests see, but for their GPUs and TMPDIR.
// Of two values the later holds, so the user's replace our defaults.
func (x *Executor) environment(j Job) []string {
	t := j.Tests[0]
	env := []string{"XLA_PYTHON_CLIENT_PREALLOCATE=false"} // or JAX takes most of a shared GPU
	if j.OneConnection() {
		env = append(env, "CUDA_DEVICE_MAX_CONNECTIONS=1")
	}
	env = slices.Concat(env, sharedCaches(), x.threadShare(j), t.Source.Env, t.Env)
	if j.Options.Has(result.Blocking) {
		env = append(env, "CUDA_LAUNCH_BLOCKING=1")
	}
	tools := x.tools(j)
	for _, tool := range tools {
		env = append(env, tool.Env...)
	}
	if j.Changes.Has(result.PoolsOff) {
		env = append(env, check.PoolsOff...)
		for _, tool := range tools {
			env = append(env, tool.PoolsEnv...)
		}
	}
	return env
}

// launch describes a job to its program.
func (x *Executor) launch(j Job, scratch string) suites.Launch {
	l := suites.Launch{
		Args: j.Tests[0].Args, Env: x.environment(j), Scratch: scratch, Units: j.Units,
		Fed: j.More != nil, Enough: j.Enough, MaxFail: j.MaxFail, Slowdown: x.slowdown(j),
	}
	for _, t := range j.Tests {
		l.Cases = append(l.Cases, t.Case)
	}
	for i := range j.GPUs {
		l.GPUs = append(l.GPUs, i)
	}
	return l
}

// place gives a command its GPUs, its slot, its TMPDIR and its suite's prefix.
func (x *Executor) place(j Job, c isolate.Command, slot int, scratch string) isolate.Command {
	c.Args = slices.Concat(j.Tests[0].Wrap(), c.Args)
	tmp := filepath.Join(scratch, tmpName)
	// gtest's TempDir reads the second, and callers append names to it.
	c.Env = append(x.Mask(c.Env, j.GPUs, j.numbered()), "TMPDIR="+tmp, "TEST_TMPDIR="+tmp+"/", SlotVariable(slot))
	if j.Tests[0].GPU.None {
		c.Env = append(c.Env, visibleDevices)
	}
	return c
}

// SlotVariable tells a test the number of its slot, by which it can pick a port or a folder.
func SlotVariable(slot int) string { return "CORDON_SLOT=" + strconv.Itoa(slot) }

const visibleDevices = "CUDA_VISIBLE_DEVICES="

// Mask returns env with just these GPUs visible. A test that hides every GPU
// from itself keeps to that; and where cordon found none, it leaves the
// variable as it was.
func (x *Executor) Mask(env, gpus []string, numbered bool) []string {
	hidden := false
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, visibleDevices); ok {
			hidden = value == "" || value == "-1"
		}
	}
	if hidden || !x.HasGPUs && len(x.Config.GPUs) == 0 {
		return slices.Clone(env)
	}
	return slices.Concat(env, x.Machine.Mask(gpus, numbered))
}

// Command returns the command for a job, to be run by the caller. Its scratch
// folder lasts as long as the executor's.
func (x *Executor) Command(j Job) (isolate.Command, error) {
	scratch, err := x.newScratch()
	if err != nil {
		return isolate.Command{}, err
	}
	c, err := j.Tests[0].Case.Program.Command(x.launch(j, scratch))
	return x.place(j, c, 0, scratch), err
}
