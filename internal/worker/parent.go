package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/isolate"
)

var errParentLost = errors.New("the process that it was forked from died")

// How long a parent may take over what needs no work.
const (
	parentWait    = 5 * time.Second  // to tell of a killed child
	sanitizerWait = 30 * time.Second // to exit, with the sanitizer's summary
)

// parent launches jobs by forking, as [suites.Forker] describes.
type parent struct {
	*server
	shop    *Shop
	tree    atomic.Pointer[isolate.Tree] // set before its first reply
	replies chan string
	ready   bool
	killed  bool

	check   *check // nil without the sanitizer
	offset  int64  // of the first report that no child has answered for
	printed int
	lastJob Job
}

// startParent starts a parent for jobs like j: from the trunk or, if that is
// nil, in a new process.
func (s *Shop) startParent(j Job, t *trunk) (_ *parent, err error) {
	v, err := s.newServer()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			v.stop()
		}
	}()
	p := &parent{server: v, shop: s, replies: make(chan string, 1)}
	l := s.launch(j, v.scratch)
	l.Cases = j.Tests[0].Source.Selected
	c, errCommand := j.forker().Parent(l)
	replies, err := v.fifo("replies")
	if err = errors.Join(errCommand, err); err != nil {
		return nil, err
	}
	if c = s.place(j, c, v.scratch); j.Sanitized() {
		p.check = s.newCheck(j, v.scratch)
		c = p.check.wrap(c)
	}
	lines := bufio.NewScanner(replies)
	if t != nil {
		return p, t.branch(p, c, lines)
	}
	if err := v.start(s, c); err != nil {
		return nil, err
	}
	go p.listen(&v.keeper.Tree, lines)
	return p, nil
}

// listen passes on the replies of the parent of this tree.
func (p *parent) listen(tree *isolate.Tree, lines *bufio.Scanner) {
	for p.tree.Store(tree); lines.Scan(); {
		select {
		case p.replies <- lines.Text():
		case <-p.gone:
		}
	}
}

func (p *parent) owns(pid int) bool {
	tree := p.tree.Load()
	return tree != nil && tree.Owns(pid)
}

// await returns when the parent is ready to fork, or with why it is not.
func (p *parent) await(ctx context.Context) error {
	if p.ready {
		return nil
	}
	select {
	case reply := <-p.replies:
		if reply != "ready" {
			return errors.New(reply)
		}
		p.ready = true
		p.tree.Load().Spare()
		return nil
	case <-p.gone:
		return errors.New("the process to fork them from ended")
	case <-time.After(p.shop.ListLimit()):
		return fmt.Errorf("the process to fork them from was not ready after %s", p.shop.ListLimit())
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// spent reports whether the parent is dead, or too near the print limit, which
// all of its children share.
func (p *parent) spent() bool {
	if p.isGone() {
		return p.ready
	}
	return p.check != nil && p.printed > p.check.options.PrintLimit/2
}

func (p *parent) processes() []int { return p.tree.Load().Processes() }

func (p *parent) launch(ctx context.Context, c isolate.Command, output io.Writer) (ending, error) {
	p.tree.Load().Capture(output)
	defer p.tree.Load().Capture(io.Discard)
	exit, err := p.fork(ctx, c)
	e := ending{exit: exit}
	if p.check != nil {
		report := p.unread()
		e.findings, e.unchecked = report.Findings, strings.Join(report.Problems, "; ")
		if e.overflow = p.printed >= p.check.options.PrintLimit; e.overflow {
			e.unchecked = "the sanitizer reached its print limit"
		}
	}
	return e, err
}

func (p *parent) fork(ctx context.Context, c isolate.Command) (isolate.Exit, error) {
	if err := json.NewEncoder(p.requests).Encode(c); err != nil {
		return isolate.Exit{}, errParentLost
	}
	var reply string
	var cause error
	select {
	case reply = <-p.replies:
	case <-p.gone:
	case <-ctx.Done():
		cause = errors.Join(context.Cause(ctx), p.tree.Load().Sweep())
		select {
		case reply = <-p.replies:
		case <-p.gone:
		case <-time.After(parentWait):
		}
	}
	code, err := strconv.Atoi(reply)
	if err != nil || p.tree.Load().Sweep() != nil {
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

// close ends the parent, and returns what is left in its sanitizer's log.
func (p *parent) close() (strays []verdict.Sighting) {
	if p.check != nil && p.ready {
		// Let the sanitizer finish its log.
		p.requests.Close()
		select {
		case <-p.gone:
			strays = p.strays(!p.killed)
		case <-p.shop.Hurry.Done():
			strays = p.strays(false)
		case <-time.After(sanitizerWait):
			strays = p.strays(true)
		}
	}
	p.stop()
	return strays
}
