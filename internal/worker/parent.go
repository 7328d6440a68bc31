package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

var errParentLost = errors.New("the process that it was forked from died")

// How long a parent may take over what needs no work.
const (
	parentWait = time.Second      // to tell of a killed child
	exitWait   = 30 * time.Second // to exit, with its tools' reports complete
)

// parent starts jobs by forking, as [suites.Forker] describes.
type parent struct {
	slot     *Slot
	key      parentKey
	mode     suites.ForkMode
	keeper   *keeper
	scratch  string
	limit    time.Duration // on getting ready
	requests *os.File
	replies  chan string
	ready    bool
	own      []int // its processes, from before it had forked any test
	killed   bool
	kill     func()
	gone     chan struct{}
	exit     isolate.Exit // once it is gone
	err      error        // likewise

	prepared            watches       // its own
	shared              []sharedWatch // those of them that cover its children
	startedFor, lastJob Job
}

func (p *parent) start(j Job) error {
	executor := p.slot.executor
	scratch, err := executor.newScratch()
	if err != nil {
		return err
	}
	l := executor.launch(j, scratch)
	p.scratch, p.limit, l.Cases = l.Scratch, executor.ListLimit(), nil // so that it can run any
	c, err := p.key.forker.Parent(l, p.mode)
	if err != nil {
		return err
	}
	p.prepared = executor.newWatches(j, scratch, nil)
	if c, err = p.prepared.prepare(executor.place(j, c, p.slot.index, scratch)); err != nil {
		return err
	}
	p.shared = p.prepared.shared()
	requests, replies, err := makeFIFOs(scratch, "requests", "replies")
	if err != nil {
		return err
	}
	if p.keeper, err = executor.newKeeper(); err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.requests, p.kill = requests, cancel
	go func() {
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			select {
			case p.replies <- lines.Text():
			case <-p.gone:
			}
		}
	}()
	go func() {
		p.exit, p.err = p.keeper.Run(ctx, c)
		close(p.gone)
		requests.Close()
		replies.Close()
	}()
	return nil
}

func (p *parent) await(ctx context.Context) error {
	if p.ready {
		return nil
	}
	select {
	case reply := <-p.replies:
		if p.cannotFork() && reply == "once" {
			p.ready, p.shared = true, nil
			return nil
		}
		if reply != "ready" {
			return errors.New(reply)
		}
		p.ready, p.own = true, p.keeper.Processes()
		p.keeper.Spare()
		return nil
	case <-p.gone:
		return errors.New("the process to fork them from ended")
	case <-time.After(p.limit):
		return fmt.Errorf("the process to fork them from was not ready after %s", p.limit)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// usedUp reports whether the parent is dead, or has a tool with no room for
// another child.
func (p *parent) usedUp() bool {
	select {
	case <-p.gone:
		return p.ready
	default:
		return slices.ContainsFunc(p.shared, sharedWatch.Full)
	}
}

func (p *parent) processes() []int {
	return slices.DeleteFunc(p.keeper.Processes(), func(pid int) bool { return slices.Contains(p.own, pid) })
}

func (p *parent) folder() (string, error) { return p.slot.emptyScratch() }

func (p *parent) watches(j Job, scratch string) watches {
	return p.slot.executor.newWatches(j, scratch, p.shared)
}

func (p *parent) request(c isolate.Command) error { return json.NewEncoder(p.requests).Encode(c) }

func (p *parent) run(ctx context.Context, child *process) (err error) {
	only := child.ranks[0]
	only.result.Exit, err = p.fork(ctx, only.command, only.output)
	return err
}

func (p *parent) fork(ctx context.Context, c isolate.Command, output io.Writer) (isolate.Exit, error) {
	p.keeper.Capture(output)
	defer p.keeper.Capture(io.Discard)
	if p.request(c) != nil {
		return isolate.Exit{}, errParentLost
	}
	var reply string
	var cause error
	select {
	case reply = <-p.replies:
	case <-p.gone:
	case <-ctx.Done():
		cause = errors.Join(context.Cause(ctx), p.keeper.Sweep())
		select {
		case reply = <-p.replies:
		case <-p.gone:
		case <-time.After(parentWait):
		}
	}
	code, err := strconv.Atoi(reply)
	if err != nil || p.keeper.Sweep() != nil {
		p.killed = true
		p.kill()
		<-p.gone
		return isolate.Exit{}, errors.Join(cause, errParentLost)
	}
	if code < 0 {
		return isolate.Exit{Signal: syscall.Signal(-code)}, cause
	}
	return isolate.Exit{Code: code}, cause
}

// noteStrays makes sure that no report goes unjudged for having come before
// the first child, between two, or after the last.
func (p *parent) noteStrays(exited bool) {
	for _, w := range p.shared {
		report := w.ReadStrays(exited)
		stray := result.Incident{Findings: result.Open(p.slot.executor.Excuse(report.Findings, p.lastJob.Tests...))}
		if len(stray.Findings) == 0 && report.Unchecked == "" {
			continue
		}
		stray.Message = "the " + w.checker + " reported this outside any test, in the process that tests are forked from; try --no-fork"
		if report.Unchecked != "" {
			stray.Message = report.Unchecked + "; " + stray.Message
		}
		for _, t := range p.lastJob.Tests {
			stray.Suspects = append(stray.Suspects, t.ID)
		}
		p.slot.strays = append(p.slot.strays, verdict.PossibleIncident{Incident: stray})
	}
}

// close ends the parent, and reads the rest of what its shared watches saw.
func (p *parent) close() {
	if len(p.shared) > 0 && p.ready {
		// Let the tools finish their reports.
		p.requests.Close()
		select {
		case <-p.gone:
			p.noteStrays(!p.killed)
		case <-p.slot.executor.Hurry.Done():
			p.noteStrays(false)
		case <-time.After(exitWait):
			p.noteStrays(true)
		}
	}
	p.keeper.Hurry()
	p.kill()
	<-p.gone
	p.keeper.close()
	RemoveAll(p.scratch)
}
