// Package doctor checks that a machine can do what cordon will ask of it.
package doctor

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/cudagdb"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

type doctor struct {
	w    io.Writer
	cfg  *config.Resolved
	code result.ExitCode
}

// Check prints a line for each thing that it checks, with the remedy if that is
// lacking. Only what the config needs counts towards the exit code, and what is
// there but broken. If the config could not be read, cfg is empty and cfgErr says why.
func Check(ctx context.Context, w io.Writer, cfg *config.Resolved, cfgErr error) result.ExitCode {
	d := &doctor{w: w, cfg: cfg}
	sources := d.config(cfgErr)
	machine := gpu.Open(os.LookupEnv)
	defer machine.Close()
	d.gpus(machine, slices.ContainsFunc(sources, func(s *plan.Source) bool { return s.Group.GPU.Count > 0 }))
	for _, c := range checkers.All {
		d.checker(ctx, c, machine)
	}
	if len(machine.Devices) > 0 {
		d.debugger()
	}
	for _, kind := range suites.Kinds() {
		d.interpreter(ctx, kind, slices.ContainsFunc(sources, func(s *plan.Source) bool { return s.Kind == kind }))
	}
	return d.code
}

func (d *doctor) print(mark, topic, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintf(d.w, "%-5s %-11s %s\n", mark, topic, line)
		mark, topic = "", ""
	}
}

func (d *doctor) ok(topic, format string, args ...any) { d.print("ok", topic, format, args...) }

// lack reports something missing, which fails the check if it is needed.
func (d *doctor) lack(needed bool, topic, format string, args ...any) {
	mark := "note"
	if needed {
		mark, d.code = "FAIL", d.code.Worse(result.ExitEnvironment)
	}
	d.print(mark, topic, format, args...)
}

func (d *doctor) mistake(topic string, err error) {
	d.code = result.ExitUsage
	d.print("FAIL", topic, "%v", err)
}

func (d *doctor) config(cfgErr error) (sources []*plan.Source) {
	switch {
	case cfgErr != nil:
		d.mistake("config", cfgErr)
	case d.cfg.Path == "":
		d.ok("config", "no cordon.yaml, and none is needed; `cordon init` writes one")
	default:
		d.ok("config", "%s", d.cfg.Path)
	}
	for _, name := range d.cfg.SuiteNames() {
		g := &plan.Group{Suite: d.cfg.Suites[name], Name: name, Configured: true}
		found, err := g.Sources(d.cfg, nil, nil)
		switch sources = append(sources, found...); {
		case err == nil:
			d.ok("suite", "%s: %s", name, found[0].Kind)
		case g.Build != "":
			d.lack(false, "suite", "%v; a run builds them first", err)
		default:
			d.mistake("suite", err)
		}
	}
	if len(d.cfg.Suppressions) > 0 {
		if set, err := rules.Load(checkers.All, d.cfg.Suppressions, time.Now()); err != nil {
			d.mistake("rules", err)
		} else {
			d.ok("rules", "%d in %s", len(set.List()), strings.Join(d.cfg.Suppressions, ", "))
		}
	}
	return sources
}

func (d *doctor) gpus(m *gpu.Machine, needed bool) {
	needed = needed || d.cfg.RequireGPU || len(d.cfg.Tools) > 0
	if m.Driver == "" {
		d.lack(needed, "driver", "%s, so tests run without a GPU\ninstall NVIDIA's driver or, in a container, start it with --gpus all", m.Absent)
		return
	}
	d.ok("driver", "%s", m.Driver)
	if err := m.Choose(d.cfg.GPUs); err != nil {
		d.lack(true, "GPU", "%v", err)
	} else if len(m.Devices) == 0 {
		d.lack(needed, "GPU", "%s\ncheck CUDA_VISIBLE_DEVICES against nvidia-smi -L", m.Absent)
	}
	for i, device := range m.Devices {
		if u, err := m.Usage(i); err != nil {
			d.lack(true, "GPU", "%d: %s: %v\nreset it, or leave it out with --gpus", i, device.UUID, err)
		} else if device.Memory == 0 {
			d.ok("GPU", "%d: %s, %s, sharing the host's memory", i, device.Name, device.UUID)
		} else {
			d.ok("GPU", "%d: %s, %s, %d of %d MiB free", i, device.Name, device.UUID, u.Free>>20, device.Memory>>20)
		}
	}
	if err := m.Listen(); err != nil {
		d.lack(false, "Xid events", "%v\na fault that a test never checks for will show only under --memcheck", err)
	} else if len(m.Devices) > 0 {
		d.ok("Xid events", "the driver reports faults that tests never check for")
	}
}

// checker looks for a checker, and tries its self-test on each GPU.
func (d *doctor) checker(ctx context.Context, c check.Checker, m *gpu.Machine) {
	scratch, err := os.MkdirTemp("", "cordon")
	if err != nil {
		d.lack(true, "TMPDIR", "%v", err)
		return
	}
	defer os.RemoveAll(scratch)
	settings := d.cfg.CheckSettings()
	if settings.Scratch = scratch; d.cfg.Guard {
		settings.First.Changes = checkers.All.Screening()
	}
	installed, err := c.Find(ctx, settings)
	if err != nil {
		d.lack(c.RequiredBy(settings), c.Name, "%v", err)
		return
	}
	d.ok(c.Name, "%s", installed)
	prover, ok := installed.(check.Prover)
	if !ok {
		return
	}
	// That a checker which comes with cordon is there says nothing of the user's needs.
	needed := c.RequiredBy(settings) || c.External
	executor := &worker.Executor{Config: d.cfg, Machine: m, HasGPUs: true, Scratch: scratch, Hurry: ctx}
	for i, device := range m.Devices {
		if err := executor.SelfTest(ctx, prover, device.UUID); err != nil {
			d.lack(needed, "self-test", "%v", err)
		} else {
			d.ok("self-test", "the %s caught a planted bug on GPU %d", c.Name, i)
		}
	}
}

// debugger looks for what names the kernel of a test that times out.
func (d *doctor) debugger() {
	if path, err := cudagdb.Find(); err != nil {
		d.lack(false, "cuda-gdb", "%v\nwithout it, a timeout does not name the kernel that was running", err)
	} else {
		d.ok("cuda-gdb", "%s", path)
	}
}

// interpreter checks what runs the tests of a kind of suite, if they need one.
func (d *doctor) interpreter(ctx context.Context, kind string, needed bool) {
	topic := suites.TraitsOf(kind).Interpreter
	if topic == "" {
		return
	}
	if found, err := suites.CheckInterpreter(ctx, kind, d.cfg.Python); err != nil {
		d.lack(needed || d.cfg.Python != "", topic, "%v", err)
	} else {
		d.ok(topic, "%s", found)
	}
}
