package worker

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// tools returns those that watch the job's process.
func (x *Executor) tools(j Job) (tools check.Tools) {
	for _, c := range x.Checkers {
		tools = append(tools, c.Watching(j.Conditions, j.tool())...)
	}
	return tools
}

// screens reports whether a checker that screens watches the job's process.
func (x *Executor) screens(j Job) bool {
	return slices.ContainsFunc(x.Checkers, func(c check.Found) bool { return j.Changes.Has(check.Table{c.Checker}.Screening()...) })
}

// toolWatch is a watch, with the names of its checker and its tool.
type toolWatch struct {
	check.Watch
	checker, tool string
	prepared      bool // its process has started already
}

// watches are all that one process is under.
type watches []toolWatch

// newWatches returns a watch for each of the job's tools. Those that the process
// shares with a parent are given, and stand in for new ones.
func (x *Executor) newWatches(j Job, scratch string, shared []sharedWatch) (all watches) {
	for _, c := range x.Checkers {
		for _, tool := range c.Watching(j.Conditions, j.tool()).Names() {
			w := toolWatch{checker: c.Name, tool: tool}
			if i := slices.IndexFunc(shared, func(s sharedWatch) bool { return s.tool == tool }); i >= 0 {
				w.Watch = childWatch{shared[i]}
			} else {
				w.Watch = c.Watch(tool, j.Conditions, scratch)
			}
			all = append(all, w)
		}
	}
	return all
}

func (ws watches) prepare(c isolate.Command) (_ isolate.Command, err error) {
	for i, w := range ws {
		if w.prepared {
			continue
		}
		if c, err = w.Prepare(c); err != nil {
			return c, err
		}
		ws[i].prepared = true
	}
	return c, nil
}

// read goes from the outermost watch in, so that each sees the exit of the
// command that it prepared.
func (ws watches) read(e *check.Evidence) {
	for _, w := range slices.Backward(ws) {
		w.Read(e)
	}
}

// sharedWatch is a parent's watch that also covers its children.
type sharedWatch struct {
	check.SharedWatch
	checker, tool string
}

func (ws watches) shared() (shared []sharedWatch) {
	for _, w := range ws {
		if s, ok := w.Watch.(check.SharedWatch); ok {
			shared = append(shared, sharedWatch{s, w.checker, w.tool})
		}
	}
	return shared
}

// childWatch is one child's part of its parent's watch.
type childWatch struct{ parent check.SharedWatch }

func (childWatch) Prepare(c isolate.Command) (isolate.Command, error) { return c, nil }

func (w childWatch) Peek() ([]result.Finding, bool) { return w.parent.Peek() }

func (w childWatch) Read(e *check.Evidence) { w.parent.ReadChild(e) }

// Excuse applies the rules and the baseline to findings that any of some tests may have.
func (x *Executor) Excuse(findings []result.Finding, tests ...*plan.Test) []result.Finding {
	if len(findings) == 0 {
		return nil
	}
	var names [][]string
	for _, t := range tests {
		names = append(names, t.Names())
	}
	x.Rules.Apply(findings, names...)
	if x.Baseline != nil {
		x.Baseline.Mark(findings, x.Config.OnlyNew, slices.Concat(names...)...)
	}
	return findings
}

// SelfTest proves that a checker catches a planted bug on this GPU.
func (x *Executor) SelfTest(ctx context.Context, checker check.Prover, uuid string) error {
	const limit = 2 * time.Minute // compiling PTX on a cold machine takes seconds
	self, err := os.Executable()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(x.Scratch, "self-test")
	if err != nil {
		return err
	}
	slot := x.NewSlot(0)
	defer slot.Close()
	env := append(x.Mask(os.Environ(), []string{uuid}, false), "CUDA_DEVICE_MAX_CONNECTIONS=1")
	return checker.Prove(check.SelfTest{
		Command:     isolate.Command{Args: []string{self, gpu.SelfTestArg}, Env: env},
		MissingWait: isolate.Command{Args: []string{self, gpu.MissingWaitArg}, Env: env}, Late: gpu.Late,
		Kernel: gpu.SelfTestKernel, GPU: uuid, Scratch: scratch,
		Run: func(c isolate.Command) (isolate.Exit, string, error) { return slot.Exec(ctx, c, limit) },
	})
}
