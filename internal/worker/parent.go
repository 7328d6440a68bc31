package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

var errParentLost = errors.New("the process that it was forked from died")

// How long a parent may take over what needs no work.
const (
	parentWait    = 5 * time.Second  // to tell of a killed child
	sanitizerWait = 30 * time.Second // to exit, with the sanitizer's summary
)

// parent launches jobs by forking, as [suites.Forker] describes.
type parent struct {
	shop     *Shop
	tree     *isolate.Tree
	scratch  string
	fifos    []*os.File
	requests *os.File
	replies  chan string
	ready    atomic.Bool
	killed   bool
	kill     func()
	gone     chan struct{}
	keeper   *keeper // nil if it is a branch of another parent's tree

	check   *check // nil without the sanitizer
	offset  int64  // of the first report that no child has answered for
	printed int
	lastJob Job
}

// newParent prepares a parent for jobs like j, and returns the command for it.
func (s *Shop) newParent(j Job, cases []suites.Case) (*parent, isolate.Command, error) {
	scratch, err := s.newScratch()
	if err != nil {
		return nil, isolate.Command{}, err
	}
	p := &parent{shop: s, scratch: scratch, replies: make(chan string, 1), gone: make(chan struct{})}
	l := s.launch(j, scratch)
	l.Cases = cases
	c, errCommand := j.Tests[0].Case.Program.(suites.Forker).Parent(l)
	requests, errRequests := p.fifo("requests")
	replies, errReplies := p.fifo("replies")
	if err := errors.Join(errCommand, errRequests, errReplies); err != nil {
		p.discard()
		return nil, c, err
	}
	p.requests = requests
	go func() {
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			select {
			case p.replies <- lines.Text():
			case <-p.gone:
			}
		}
	}()
	return p, s.place(j, c, scratch), nil
}

func (p *parent) fifo(name string) (*os.File, error) {
	path := filepath.Join(p.scratch, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	// Opened for both reading and writing, a FIFO waits for no other end.
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		p.fifos = append(p.fifos, f)
	}
	return f, err
}

// discard gives up what newParent took.
func (p *parent) discard() {
	for _, f := range p.fifos {
		f.Close()
	}
	RemoveAll(p.scratch)
}

// startParent starts a parent for jobs like j, in a new process.
func (s *Shop) startParent(j Job) (*parent, error) {
	p, c, err := s.newParent(j, j.Tests[0].Source.Selected)
	if err != nil {
		return nil, err
	}
	if j.Sanitized() {
		p.check = s.newCheck(j, p.scratch)
		c = p.check.wrap(c)
	}
	if p.keeper, err = s.newKeeper(); err != nil {
		p.discard()
		return nil, err
	}
	p.follow(&p.keeper.Tree, func(ctx context.Context) { _, _ = p.keeper.Run(ctx, c) })
	return p, nil
}

// follow takes the parent to be alive until live returns, however it ends.
func (p *parent) follow(tree *isolate.Tree, live func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	p.tree, p.kill = tree, cancel
	go func() {
		live(ctx)
		close(p.gone)
		p.requests.Close() // or a long request could wait for ever
	}()
}

// await returns when the parent is ready to fork, or with why it is not.
func (p *parent) await(ctx context.Context) error {
	if p.ready.Load() {
		return nil
	}
	reply, err := p.reply(ctx)
	if err != nil {
		return err
	}
	if reply != "ready" {
		return errors.New(reply)
	}
	p.tree.Spare()
	p.ready.Store(true)
	return nil
}

// reply waits for an answer that no test has a part in.
func (p *parent) reply(ctx context.Context) (string, error) {
	select {
	case reply := <-p.replies:
		return reply, nil
	case <-p.gone:
		if p.ready.Load() {
			return "", errParentLost
		}
		return "", errors.New("the process to fork them from ended")
	case <-time.After(p.shop.ListLimit()):
		return "", fmt.Errorf("the process to fork them from was not ready after %s", p.shop.ListLimit())
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// spent reports whether the parent is dead, or too near the print limit, which
// all of its children share.
func (p *parent) spent() bool {
	select {
	case <-p.gone:
		return p.ready.Load()
	default:
		return p.check != nil && p.printed > p.check.options.PrintLimit/2
	}
}

func (p *parent) processes() []int { return p.tree.Processes() }

func (p *parent) launch(ctx context.Context, c isolate.Command, output io.Writer) (ending, error) {
	p.tree.Capture(output)
	defer p.tree.Capture(io.Discard)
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
		cause = errors.Join(context.Cause(ctx), p.tree.Sweep())
		select {
		case reply = <-p.replies:
		case <-p.gone:
		case <-time.After(parentWait):
		}
	}
	code, err := strconv.Atoi(reply)
	if err != nil || p.tree.Sweep() != nil {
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
	if p.check != nil && p.ready.Load() {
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
	if p.keeper != nil {
		p.keeper.Hurry()
		defer p.keeper.close()
	}
	p.kill()
	<-p.gone
	p.discard()
	return strays
}
