// Package streams finds missing waits: work in one stream that another stream, or the
// host, relies on and does not wait for.
//
// Such work usually wins its race. But CUDA allows any stream to be late, so a test that has
// passed runs again with each of its streams held back in turn, by the preloaded library. If
// that makes it fail, the verdict halves the delayed operations to find the last one that matters.
package streams

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/preload"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

const (
	tool            = "streams"
	kindMissingWait = "missing-wait"
)

// Checker returns the row in the table of checkers.
func Checker() check.Checker {
	return check.Checker{
		Name: "stream tool", Changes: changes(),
		Tools: []check.Tool{{Name: tool, Slowdown: 3, OnlyWith: check.AsynchronousWork}},
		Kinds: []check.Kind{{Name: kindMissingWait, Site: check.OnHost}},
		Find: func(_ context.Context, s check.Settings) (check.Installed, error) {
			library, err := preload.Library(s.Scratch)
			if err != nil {
				// Not wrapped: a run can go on without a screen that can't work, but not without its tool.
				return nil, fmt.Errorf("--tool %s can't work: %s", tool, err.Error())
			}
			return installed{library}, nil
		},
	}
}

type installed struct{ library string }

var _ check.Prover = installed{}

func (s installed) String() string        { return s.library }
func (s installed) Describe(*result.Info) {}
func (s installed) ForbidsFork() string   { return "" }

func (s installed) Watch(_ string, c result.Conditions, scratch string) check.Watch {
	return watch{library: s.library, ledger: filepath.Join(scratch, tool), delays: delaysOf(c)}
}

func (s installed) Prove(selfTest check.SelfTest) error {
	selfTest.Command = selfTest.MissingWait
	e, err := selfTest.Under(s.Watch(tool, result.Conditions{Changes: result.SetOf(held(0))}, selfTest.Scratch))
	if err != nil {
		return fmt.Errorf("run the self-test of --tool %s: %w", tool, err)
	}
	if output := strings.TrimSpace(e.Output); !strings.HasSuffix(output, selfTest.Late) || !e.Attempt.Streams.Asynchronous() {
		return fmt.Errorf("--tool %s can't hold a stream back on %s, so it would pass any test; its self-test ended with %s, and printed %q", tool, selfTest.GPU, e.Exit, output)
	}
	return nil
}

// watch is the tool's part in one process.
type watch struct {
	library, ledger string
	delays          delays
}

func (w watch) Prepare(c isolate.Command) (isolate.Command, error) {
	c.Env = preload.Environ(c.Env, w.library, "CORDON_STREAMS="+w.ledger)
	return c, writeLedger(w.ledger, w.delays)
}

func (w watch) Read(e *check.Evidence) {
	work, err := readLedger(w.ledger)
	if err != nil {
		e.Add(check.Report{Unchecked: "the record of its streams is lost: " + err.Error()})
		return
	}
	if op, found := readOperation(w.ledger + ".operation"); found {
		work.LastDelayed, work.Position = new(missingWait(op)), op.position
	}
	e.Attempt.Streams = work
}
