package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/suites"
)

var (
	errTimeout = errors.New("timed out")
	errDropped = errors.New("it failed in a batch")
)

// maxLine is longer than any line that tells of progress.
const maxLine = 64 << 10

// watcher ends a process when a test's time is up or, in a batch, when one
// fails. It is a writer for the process's output.
type watcher struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	executor *Executor
	job      Job
	batcher  suites.Batcher // nil for a single test
	timer    *time.Timer
	line     []byte

	mu sync.Mutex
	progress
}

// progress is how far a process got.
type progress struct {
	current int    // the last test known to have started, or -1
	failed  bool   // and it is known to have failed
	hang    string // the message for a timeout
}

func (x *Executor) watch(ctx context.Context, j Job, l launcher) *watcher {
	w := &watcher{executor: x, job: j, progress: progress{current: -1}}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if len(j.Tests) > 1 {
		w.batcher, _ = j.Tests[0].Case.Program.(suites.Batcher)
	}
	w.timer = time.AfterFunc(w.limit(j.Tests[0]), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.ctx.Err() != nil {
			return
		}
		w.hang = fmt.Sprintf("timed out after %s", w.limit(j.Tests[max(w.current, 0)]))
		// No stack is taken of a test that prints its own, or that is run again anyway.
		if !suites.TraitsOf(j.Tests[0].Kind).PrintsStack && !j.Batch && !j.FastStart && !j.Sanitized() {
			w.hang += x.backtrace(ctx, l.processes())
		}
		w.cancel(errTimeout)
	})
	return w
}

func (w *watcher) limit(t *plan.Test) time.Duration {
	if limit := float64(t.Timeout) * w.executor.Config.Slowdown(w.job.tool()); limit > 0 && limit < math.MaxInt64 {
		return time.Duration(limit)
	}
	return math.MaxInt64
}

func (w *watcher) Write(p []byte) (int, error) {
	if w.batcher == nil {
		return len(p), nil
	}
	for piece := range bytes.Lines(p) {
		if w.line = append(w.line, piece...); len(w.line) > maxLine {
			w.line = append(w.line[:0], w.line[len(w.line)-maxLine/2:]...)
		}
		if line, whole := bytes.CutSuffix(w.line, []byte("\n")); whole {
			if name, failed, ok := w.batcher.Progress(string(line)); ok {
				w.advance(name, failed)
			}
			w.line = w.line[:0]
		}
	}
	return len(p), nil
}

// advance believes only news that moves forward, so no output can keep a
// batch alive beyond the sum of its timeouts.
func (w *watcher) advance(name string, failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	from := max(w.current, 0)
	i := slices.IndexFunc(w.job.Tests[from:], func(t *plan.Test) bool { return t.Name == name })
	switch {
	case i < 0 || w.ctx.Err() != nil:
	case failed:
		w.current, w.failed = from+i, true
		w.cancel(errDropped)
	case from+i > w.current:
		w.current = from + i
		w.timer.Reset(w.limit(w.job.Tests[w.current]))
	}
}

// stop ends the watch.
func (w *watcher) stop() progress {
	w.timer.Stop()
	w.cancel(nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.progress
}
