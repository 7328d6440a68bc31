package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/kernel"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// session is what listing, running and debugging all begin with: the machine,
// the slots, and the suites that the request names.
type session struct {
	Request
	machine   *gpu.Machine
	monitor   *monitor
	history   *history.History
	executor  *worker.Executor
	slots     []*worker.Slot
	idle      chan *worker.Slot // those that are free for an adapter's commands
	slotsBusy bool              // tests have begun in them, so those commands need slots of their own
	sources   []*plan.Source
	noGuard   string // why the guard has stepped aside, if it has
	warnings  []string

	sanitizers     check.Set        // the checkers of --sanitize
	earlierKernels *kernel.Baseline // or nil
}

// open builds and finds the suites. The caller closes the session.
func open(ctx context.Context, req Request) (_ *session, err error) {
	cfg := req.Config
	groups, err := plan.Groups(&cfg.File, req.Targets)
	if err != nil {
		return nil, result.Usage(err)
	}
	scratch, err := os.MkdirTemp("", "cordon")
	if err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w; check TMPDIR", err)
	}
	s := &session{Request: req, machine: gpu.Open(os.LookupEnv)}
	s.executor = &worker.Executor{Config: cfg, Machine: s.machine, Scratch: scratch, Hurry: req.Hurry, Preemptible: req.Task}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if err := s.machine.Choose(cfg.GPUs); err != nil {
		return nil, err
	}
	s.executor.HasGPUs = len(s.machine.Devices) > 0
	if s.history, err = history.Load(journal.Home); err != nil {
		s.warnings = append(s.warnings, err.Error())
	}
	for _, g := range groups {
		if err := s.build(ctx, g); err != nil {
			return nil, err
		}
		sources, err := g.Sources(cfg, req.Args, suites.Inherit(os.Environ()))
		if err != nil {
			return nil, result.Usage(err)
		}
		s.sources = append(s.sources, sources...)
	}
	for _, source := range s.sources {
		for kind, flag := range req.Borrowed {
			if source.Kind != kind {
				return nil, result.Problemf(result.ExitUsage, `%s is a flag of %s, and %s is of the kind %s; if it is meant for every test program, put it after "--"`, flag, kind, source.Name, source.Kind)
			}
		}
		// Listing sees what a test will: one GPU, and a slot.
		source.Env = append(s.executor.Mask(source.Env, s.firstGPUs(1), false), worker.SlotVariable(0))
		source.List = func(again *plan.Source) error { return s.list(ctx, again) }
		source.GPUs = len(s.machine.Devices)
		source.ExecOn = func(l ranks.Launcher) suites.Exec { return s.exec(ctx, source, l) }
		if w := source.LauncherWarning(); w != "" && !slices.Contains(s.warnings, w) {
			s.warnings = append(s.warnings, w)
		}
	}
	if err := plan.Open(s.sources, scratch); err != nil {
		return nil, err
	}
	var fewer string
	if s.executor.Jobs, fewer, err = worker.Fit(s.jobs()); err != nil {
		return nil, err
	} else if fewer != "" {
		s.warnings = append(s.warnings, fewer)
	}
	s.monitor = newMonitor(s.machine)
	s.idle = make(chan *worker.Slot, s.executor.Jobs)
	for i := range s.executor.Jobs {
		s.slots = append(s.slots, s.executor.NewSlot(i))
		s.idle <- s.slots[i]
	}
	return s, nil
}

func (s *session) close() {
	var wg sync.WaitGroup
	wg.Go(s.machine.Close)
	s.closeSlots()
	wg.Wait()
	worker.RemoveAll(s.executor.Scratch)
}

// closeSlots ends the processes that outlive a job, and returns the findings
// that came too late for any test.
func (s *session) closeSlots() []verdict.PossibleIncident {
	strays := make([][]verdict.PossibleIncident, len(s.slots))
	var wg sync.WaitGroup
	wg.Go(s.executor.CloseSpares)
	for i, slot := range s.slots {
		wg.Go(func() { strays[i] = slot.Close() })
	}
	wg.Wait()
	return slices.Concat(strays...)
}

func (s *session) uuids() (uuids []string) {
	for _, d := range s.machine.Devices {
		uuids = append(uuids, d.UUID)
	}
	return uuids
}

func (s *session) uuidsOf(gpus []int) (uuids []string) {
	for _, gpu := range gpus {
		uuids = append(uuids, s.machine.Devices[gpu].UUID)
	}
	return uuids
}

func (s *session) gpuNames() (names []string) {
	for _, d := range s.machine.Devices {
		names = append(names, d.Name)
	}
	return names
}

// firstGPUs returns the UUIDs of up to n GPUs.
func (s *session) firstGPUs(n int) []string { return s.uuids()[:min(n, len(s.machine.Devices))] }

func (s *session) build(ctx context.Context, g *plan.Group) error {
	if g.Build == "" || s.Config.NoBuild {
		return nil
	}
	s.Console.Notice(fmt.Sprintf("building %s: %s", g.Name, g.Build))
	slot := s.executor.NewSlot(0)
	defer slot.Close()
	exit, output, err := slot.Exec(ctx, isolate.Command{
		Args: []string{"/bin/sh", "-ec", g.Build},
		Env:  append(os.Environ(), g.Env.Pairs(os.Environ())...),
		Dir:  s.Config.Locate("."),
	}, 0)
	if err == nil && !exit.OK() {
		err = fmt.Errorf("the build of suite %s ended with %s:\n%s", g.Name, exit, tail(output))
	}
	return err
}

// tail returns the end of a program's output, where it says what went wrong.
func tail(output string) string {
	const kept = 60
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-kept):], "\n")
}

// exec lets a source's adapter run its own commands, as many at once as there are
// slots, and each on all of a launcher's ranks.
func (s *session) exec(ctx context.Context, source *plan.Source, launcher ranks.Launcher) suites.Exec {
	return func(c isolate.Command) (isolate.Exit, string, error) {
		slot := <-s.idle
		defer func(taken *worker.Slot) { s.idle <- taken }(slot)
		if s.slotsBusy {
			slot = s.executor.NewSlot(0)
			defer slot.Close()
		}
		if c.Args = slices.Concat(source.RankWrap, c.Args); source.GPUNumbers {
			c.Env = s.executor.Mask(c.Env, s.firstGPUs(1), true)
		}
		c.Env = checkers.All.Mute(c.Env)
		return slot.ExecOn(ctx, launcher, c, s.executor.ListLimit())
	}
}

// plan lists every source and selects.
func (s *session) plan(ctx context.Context) (*plan.Plan, error) {
	errs := make([]error, len(s.sources))
	var wg sync.WaitGroup
	for i, source := range s.sources {
		wg.Go(func() { errs[i] = s.list(ctx, source) })
	}
	wg.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return errors.Is(err, suites.ErrUsage) }); i >= 0 {
		return nil, result.Usage(errs[i])
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	failed, shard, err := s.earlierSelection()
	if err != nil {
		return nil, result.Usage(err)
	}
	if s.Config.Launchers, err = launchers(s.Config); err != nil {
		return nil, result.Usage(err)
	}
	p, err := plan.Build(s.Config, s.sources, s.Args, failed, shard, s.gpuNames())
	if err != nil {
		return nil, result.Usage(err)
	}
	s.history.Rename(p.FormerIDs)
	return p, nil
}

// list fills in a source's listing. If its code can't even be loaded with a UUID
// in CUDA_VISIBLE_DEVICES, it gets numbers there from then on.
func (s *session) list(ctx context.Context, source *plan.Source) (err error) {
	exec := s.exec(ctx, source, source.Launcher)
	if suites.TraitsOf(source.Kind).BuildTree { // only its programs run on ranks
		exec = s.exec(ctx, source, ranks.Launcher{})
	}
	began, gpu0 := time.Now(), s.firstGPUs(1)
	source.Listing, err = source.Adapter.List(exec)
	source.Startup = time.Since(began)
	source.GPUNumbers = err != nil && gpu.WantsNumberIn(err.Error(), gpu0) ||
		slices.ContainsFunc(source.Listing.Cases, func(c suites.Case) bool {
			return c.Settled != nil && gpu.WantsNumberIn(c.Settled.Message, gpu0)
		})
	if source.GPUNumbers {
		source.Listing, err = source.Adapter.List(exec)
	}
	return err
}
