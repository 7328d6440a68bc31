// Package isolate runs child processes so that none of their descendants
// outlives them, however they fork, daemonise or ignore signals.
//
// Children are started by a keeper: a copy of the calling program that adopts
// their orphans, and kills them all if the caller dies. A program that uses
// this package must therefore call [Main] first thing in its main function. It
// also becomes a subreaper itself, in case a keeper is killed.
package isolate

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is the time between TERM and KILL: enough for a handler to print a
// backtrace, and short of the ten seconds that CI systems give a cancelled job.
const grace = 3 * time.Second

// Command is a program to run. Its standard input is empty.
type Command struct {
	Args []string // Args[0] is looked up in Env's PATH
	Env  []string // all of it; of two values for a name, the later holds
	Dir  string
}

// Exit is how a process ended.
type Exit struct {
	Code   int
	Signal syscall.Signal // that killed it, or 0
}

// OK reports whether the process exited with 0.
func (e Exit) OK() bool { return e == Exit{} }

func (e Exit) String() string {
	if e.Signal != 0 {
		return fmt.Sprintf("%s (%s)", unix.SignalName(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit code %d", e.Code)
}

// ErrLost means that the keeper itself died, or holds a process that can't be
// killed. Close it and start another.
var ErrLost = errors.New("lost the keeper process")

// Keeper runs one process tree at a time: a call of Run must return before the
// next, or Close, begins. Its other methods may be called at any time.
type Keeper struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	output   *output
	hurry    func()
	hurried  context.Context

	mu     sync.Mutex
	spared map[process]bool
}

// NewKeeper starts a keeper. Close ends it.
func NewKeeper() (_ *Keeper, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("start a keeper process: %w", err)
		}
	}()
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	k := &Keeper{output: newOutput(r), cmd: &exec.Cmd{
		Path:       "/proc/self/exe", // still this program if its file has been replaced
		Args:       []string{keeperName},
		Stderr:     os.Stderr,
		ExtraFiles: []*os.File{w},
		// In a session of its own, it outlives a signal to the caller's group.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	requests, errIn := k.cmd.StdinPipe()
	replies, errOut := k.cmd.StdoutPipe()
	if err = errors.Join(errIn, errOut); err == nil {
		err = startKeeper(k.cmd)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	k.requests, k.encoder, k.decoder = requests, gob.NewEncoder(requests), gob.NewDecoder(replies)
	k.hurried, k.hurry = context.WithCancel(context.Background())
	return k, nil
}

// Capture sends all later output of the keeper's processes, standard and
// error, to w. What they have already written goes to the previous writer,
// which is never called again once Capture returns. At first it is discarded.
func (k *Keeper) Capture(w io.Writer) { k.output.redirect(w) }

// Run runs c until it exits or ctx ends, then ends whatever is left of its
// tree. If ctx ended first, the error is ctx's cause.
func (k *Keeper) Run(ctx context.Context, c Command) (Exit, error) {
	exit, left, err := k.RunAndLeave(ctx, c)
	if left {
		err = errors.Join(err, k.end(nil))
	}
	return exit, err
}

// RunAndLeave is Run for a command that may start a server. It reports whether some
// of the tree is left. The keeper then runs no other command until Sweep has ended that.
func (k *Keeper) RunAndLeave(ctx context.Context, c Command) (exit Exit, left bool, err error) {
	if err := k.encoder.Encode(c); err != nil {
		return Exit{}, false, fmt.Errorf("%w: %w", ErrLost, err)
	}
	// Once ctx ends, so does the tree: again and again, if the command had not
	// yet been started.
	replied, stopped := make(chan struct{}), make(chan error, 1)
	notStopping := context.AfterFunc(ctx, func() {
		for {
			if err := k.end(nil); err != nil {
				_ = k.cmd.Process.Kill() // or its reply would never come
				stopped <- err
				return
			}
			select {
			case <-replied:
				stopped <- nil
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	var r reply
	err = k.decoder.Decode(&r)
	var cause error
	if close(replied); !notStopping() {
		cause = errors.Join(context.Cause(ctx), <-stopped)
	}
	switch {
	case err != nil:
		return Exit{}, false, errors.Join(cause, fmt.Errorf("%w: %w", ErrLost, err))
	case r.Err != "":
		return Exit{}, false, errors.New(r.Err)
	}
	return r.Exit, r.Orphans, cause
}

// Spare marks the processes that are alive now as ones that Sweep leaves
// alone. With Sweep, it serves a long-running process that forks work of its
// own, and both may be called during Run.
func (k *Keeper) Spare() {
	spared := map[process]bool{}
	for _, p := range descendants(k.cmd.Process.Pid) {
		spared[p] = true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.spared = spared
}

// Sweep ends every process of the tree that was not spared.
func (k *Keeper) Sweep() error {
	k.mu.Lock()
	spared := k.spared
	k.mu.Unlock()
	return k.end(spared)
}

func (k *Keeper) end(spared map[process]bool) error {
	patience, cancel := context.WithTimeout(k.hurried, grace)
	defer cancel()
	return endAll(patience, func() []process {
		return slices.DeleteFunc(descendants(k.cmd.Process.Pid), func(p process) bool { return spared[p] })
	})
}

// Processes returns the ids of the tree's living processes, parents first.
func (k *Keeper) Processes() []int {
	var pids []int
	for _, p := range descendants(k.cmd.Process.Pid) {
		pids = append(pids, p.pid)
	}
	return pids
}

// Owns reports whether the process with this id is in the keeper's tree.
func (k *Keeper) Owns(pid int) bool {
	for pid > 1 && pid != k.cmd.Process.Pid {
		_, pid, _ = inspect(pid)
	}
	return pid > 1
}

// Hurry makes the keeper, from now on, kill without waiting for TERM to work.
func (k *Keeper) Hurry() { k.hurry() }

// Close kills what is left of the tree and waits for the keeper to exit.
func (k *Keeper) Close() error {
	k.hurry()
	k.requests.Close()
	err := waitKeeper(k.cmd)
	k.output.close()
	return err
}
