package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

var (
	errTimeout        = errors.New("timed out")
	errBatchFailed    = errors.New("it failed in a batch")
	errSeveralStreams = errors.New("it uses several streams, which the guard's fast start made wait for each other")
)

// maxLine is longer than any line that tells of progress.
const maxLine = 64 << 10

// supervisor ends a process when a test's time is up or, in a batch, when one
// fails in a way that may harm the rest.
type supervisor struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	slowdown float64
	batcher  suites.Batcher // nil for a single test
	timer    *time.Timer

	looking sync.Mutex // is held while debuggers look at a timeout, and guards its message

	mu  sync.Mutex
	job Job // whose tests may grow
	progress
	expired     bool      // a test's time is up
	since       time.Time // when the current test started
	stillInTest []int     // the ranks that are not yet through with the test that failed
}

// progress is how far a process got.
type progress struct {
	current        int   // the last test known to have started, on every rank that tells, or -1
	failed         bool  // and it is known to have failed
	reached        []int // for each rank, the last test that it is known to have started, or -1
	outlasted      []int // the tests that failed, and that the process went on after
	timeoutMessage string
	sighted        []result.Finding // for which it was ended
}

// slowdown returns by how much all the job's tools together stretch its time limits.
func (x *Executor) slowdown(j Job) float64 {
	factor := 1.0
	for _, tool := range x.tools(j) {
		factor *= x.Config.Slowdown(tool.Name)
	}
	return factor
}

func (x *Executor) supervise(ctx context.Context, j Job, l starter, scratch string) *supervisor {
	s := &supervisor{slowdown: x.slowdown(j), job: j, progress: progress{current: -1, reached: slices.Repeat([]int{-1}, j.launcher().Processes())}}
	s.job.Tests = slices.Clone(j.Tests)
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	if j.shared() {
		s.batcher, _ = j.Tests[0].Case.Program.(suites.Batcher)
	}
	s.timer = time.AfterFunc(s.limit(j.Tests[0]), func() {
		s.timeOut(ctx, hang{executor: x, job: j, tmp: filepath.Join(scratch, tmpName), pids: l.processes()})
	})
	return s
}

// add notes one more test that the process is to run.
func (s *supervisor) add(t *plan.Test) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job.Tests = append(s.job.Tests, t)
}

// timeOut has debuggers look at the processes, and then ends them.
func (s *supervisor) timeOut(ctx context.Context, h hang) {
	s.looking.Lock()
	defer s.looking.Unlock()
	s.mu.Lock()
	over, limit := s.ended(), s.limit(s.job.Tests[max(s.current, 0)])
	s.expired = true
	s.mu.Unlock()
	if !over {
		s.timeoutMessage = h.describe(ctx, limit)
		s.cancel(errTimeout)
	}
}

// ended reports whether the process's progress no longer matters. The caller holds mu.
func (s *supervisor) ended() bool { return s.expired || s.ctx.Err() != nil }

func (s *supervisor) limit(t *plan.Test) time.Duration {
	if limit := float64(t.Timeout) * s.slowdown; limit > 0 && limit < math.MaxInt64 {
		return time.Duration(limit)
	}
	return math.MaxInt64
}

// progressReader follows one rank's output for its supervisor.
type progressReader struct {
	*supervisor
	rank    int
	ofFile  bool // the tests are meant to follow each other
	line    []byte
	faulted bool // the current test of a file has printed of a GPU fault
}

// reader returns a writer for a rank's output.
func (s *supervisor) reader(rank int) io.Writer {
	if s.batcher == nil {
		return io.Discard
	}
	return &progressReader{supervisor: s, rank: rank, ofFile: s.job.FollowsOthers()}
}

func (r *progressReader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if r.line = append(r.line, piece...); len(r.line) > maxLine {
			r.line = append(r.line[:0], r.line[len(r.line)-maxLine/2:]...)
		}
		if line, whole := bytes.CutSuffix(r.line, []byte("\n")); whole {
			if name, failed, ok := r.batcher.Progress(string(line)); ok {
				r.advance(name, failed)
			} else if r.ofFile && !r.faulted {
				r.faulted = fault.PrintedIn(string(line)) != ""
			}
			r.line = r.line[:0]
		}
	}
	return len(p), nil
}

// advance believes only news that moves forward, so no output can keep a
// batch alive beyond the sum of its timeouts.
func (r *progressReader) advance(name string, failed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	from := max(r.reached[r.rank], 0)
	i := slices.IndexFunc(r.job.Tests[from:], func(t *plan.Test) bool { return t.Case.Name == name })
	switch {
	case i < 0 || r.ended():
	case r.failed:
		if from+i > r.current || from+i == r.current && failed {
			r.leaveFailedTest(r.rank)
		}
	case failed && r.job.FollowsOthers() && !r.faulted && len(r.reached) == 1 && !suites.TraitsOf(r.job.Tests[0].Kind).OutlastsFailures:
		r.outlasted = append(r.outlasted, from+i)
	case failed:
		r.stopAfter(from+i, r.rank)
	case from+i > r.reached[r.rank]:
		r.reached[r.rank], r.faulted = from+i, false
		// The rank that is furthest behind holds up the others.
		if slowest := slices.Min(slices.DeleteFunc(slices.Clone(r.reached), func(test int) bool { return test < 0 })); slowest != r.current {
			r.current, r.since = slowest, time.Now()
			r.timer.Reset(r.limit(r.job.Tests[r.current]))
		}
	}
}

// stopAfter ends the process once every rank is through with a test that has failed
// on one, since another may yet come to a worse bug in it. The caller holds mu.
func (s *supervisor) stopAfter(test, failedRank int) {
	s.current, s.failed = test, true
	for rank, reached := range s.reached {
		if reached <= test {
			s.stillInTest = append(s.stillInTest, rank)
		}
	}
	s.timer.Stop()
	time.AfterFunc(s.job.rankGrace(), func() { s.cancel(errBatchFailed) })
	s.leaveFailedTest(failedRank)
}

// leaveFailedTest notes that a rank is through with that test. The caller holds mu.
func (s *supervisor) leaveFailedTest(rank int) {
	s.stillInTest = slices.DeleteFunc(s.stillInTest, func(other int) bool { return other == rank })
	if len(s.stillInTest) == 0 {
		s.cancel(errBatchFailed)
	}
}

func (s *supervisor) position() (current int, since time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current, s.since
}

// streamsPeriod lets most tests end by themselves, and bounds the time that a
// long one wastes, or that one whose streams wait for each other hangs.
const streamsPeriod = 2 * time.Second

// endAtSecondStream ends a process that has one device connection on a wrong
// guess, since its test must run again anyway.
func (s *supervisor) endAtSecondStream(ws watches) {
	for pause(s.ctx, streamsPeriod) == nil {
		for _, w := range ws {
			if streams, ok := w.Watch.(check.StreamWatch); ok && streams.SeveralStreams() {
				s.cancel(errSeveralStreams)
			}
		}
	}
}

// stop ends the supervision.
func (s *supervisor) stop() progress {
	s.timer.Stop()
	s.cancel(nil)
	s.looking.Lock()
	defer s.looking.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress
}
