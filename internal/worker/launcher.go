package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/isolate"
)

var errRankFailed = errors.New("one of its ranks failed")

const (
	// followPeriod is how often the output and the records of running ranks are read.
	followPeriod = 100 * time.Millisecond
	// The others get this long to end after one rank has failed. Those that still
	// run then are most likely waiting for it in a collective.
	rankGrace          = 3 * time.Second
	sanitizedRankGrace = 10 * time.Second
)

// rankGrace returns how long the job's other ranks get after one has failed.
func (j Job) rankGrace() time.Duration {
	if j.Sanitized() {
		return sanitizedRankGrace
	}
	return rankGrace
}

// launcherStarter has a launcher, such as mpirun, start a job's ranks.
type launcherStarter struct {
	freshStarter // of the launcher itself
	job          Job
}

func (s launcherStarter) run(ctx context.Context, p *process) error {
	var commands []isolate.Command
	for _, r := range p.ranks {
		commands = append(commands, r.command)
	}
	group, err := ranks.NewGroup(s.job.launcher(), p.env, commands, p.scratch)
	if err != nil {
		return err
	}
	x := s.slot.executor
	log := x.newOutputLog(s.job.Log, x.Echo)
	ctx, stop := context.WithCancelCause(ctx)
	var following sync.WaitGroup
	following.Go(func() { stop(s.follow(ctx, p, group)) })
	exit, cause := s.slot.exec(ctx, group.Command, writerFunc(func(said []byte) (int, error) {
		if ctx.Err() == nil { // after that, it only complains of being stopped
			return log.Write(said)
		}
		return len(said), nil
	}))
	stop(nil)
	following.Wait()
	group.Dismiss()

	p.catchUp(group)
	p.launcher = &launcherResult{}
	p.launcher.Exit, p.err = exit, log.close(&p.launcher.ProcessResult)
	for _, r := range p.ranks {
		if !group.Started(r.number) {
			p.launcher.unstarted = append(p.launcher.unstarted, r.number)
		}
	}
	if errors.Is(cause, errRankFailed) && !errors.Is(cause, isolate.ErrLost) {
		return nil // the ranks tell the rest
	}
	return cause
}

// follow passes on the ranks' output until ctx ends, or until it is time to stop
// them for a failure of one.
func (s launcherStarter) follow(ctx context.Context, p *process, group *ranks.Group) error {
	var deadline time.Time
	for pause(ctx, followPeriod) == nil {
		running := p.catchUp(group)
		switch {
		case !running || len(p.ranks) == 1:
		case deadline.IsZero() && slices.ContainsFunc(p.ranks, (*rank).failed):
			deadline = time.Now().Add(s.job.rankGrace())
		case !deadline.IsZero() && time.Now().After(deadline):
			return errRankFailed
		}
	}
	return nil
}

// catchUp learns what the ranks have done since the last call, and reports
// whether any of them has yet to end. Each of those counts as stopped until it has.
func (p *process) catchUp(group *ranks.Group) (running bool) {
	now := time.Now()
	for _, r := range p.ranks {
		end, ended := group.End(r.number)
		group.CopyOutput(r.output, r.number)
		r.stopped, r.problem, r.result.Exit, r.result.Output = !ended, end.Err, end.Exit, string(r.log.recent)
		running = running || !ended
		r.noteFailure(cmp.Or(end.Time, now))
	}
	return running
}

// echo returns where a rank's output is shown as it comes, or nil.
func (x *Executor) echo(j Job, rank int) io.Writer {
	if x.Echo == nil || !j.launcher().Used() {
		return x.Echo
	}
	midLine := false
	return writerFunc(func(p []byte) (int, error) {
		var tagged []byte
		for line := range bytes.Lines(p) {
			if !midLine {
				tagged = fmt.Appendf(tagged, "[%d] ", rank)
			}
			tagged, midLine = append(tagged, line...), !bytes.HasSuffix(line, []byte("\n"))
		}
		_, err := x.Echo.Write(tagged)
		return len(p), err
	})
}

// ExecOn is [Slot.Exec] on each of a launcher's ranks. It tells of the first rank
// that failed, or else of rank 0.
func (s *Slot) ExecOn(ctx context.Context, l ranks.Launcher, c isolate.Command, limit time.Duration) (isolate.Exit, string, error) {
	if !l.Used() {
		return s.Exec(ctx, c, limit)
	}
	scratch, err := os.MkdirTemp(s.executor.Scratch, "")
	if err != nil {
		return isolate.Exit{}, "", err
	}
	defer RemoveAll(scratch)
	// Copies of Open MPI's launcher that run at once would remove each other's folder there.
	c.Env = append(slices.Clip(c.Env), "TMPDIR="+scratch)
	group, err := ranks.NewGroup(l, c.Env, slices.Repeat([]isolate.Command{c}, l.Ranks), scratch)
	if err != nil {
		return isolate.Exit{}, "", err
	}
	exit, complaint, err := s.Exec(ctx, group.Command, limit)
	group.Dismiss()
	outputOf := func(rank int) string {
		var output strings.Builder
		group.CopyOutput(&output, rank)
		return clip.String(output.String(), maxLog)
	}
	var missing []int
	for rank := range l.Ranks {
		switch end, ended := group.End(rank); {
		case end.Err != "":
			return end.Exit, "", errors.New(end.Err)
		case !end.Exit.OK():
			return end.Exit, outputOf(rank), nil
		case !ended:
			missing = append(missing, rank)
		}
	}
	if len(missing) == 0 {
		return isolate.Exit{}, outputOf(0), nil
	}
	if err == nil {
		err = errors.New(launcherEnded(exit, missing, complaint))
	}
	return exit, outputOf(missing[0]) + complaint, err
}
