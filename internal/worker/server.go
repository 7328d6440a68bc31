package worker

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cordon-ci/cordon/isolate"
)

// server is a long-lived process that takes requests: a parent or a trunk.
type server struct {
	scratch  string
	requests *os.File
	fifos    []*os.File
	keeper   *keeper // nil if it is in another's tree
	kill     func()
	gone     chan struct{}
}

// newServer makes a server's folder. The caller must stop it, started or not.
func (s *Shop) newServer() (*server, error) {
	scratch, err := s.newScratch()
	if err != nil {
		return nil, err
	}
	v := &server{scratch: scratch, gone: make(chan struct{})}
	if v.requests, err = v.fifo("requests"); err != nil {
		v.stop()
		return nil, err
	}
	return v, nil
}

func (v *server) fifo(name string) (*os.File, error) {
	path := filepath.Join(v.scratch, name)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	// Opened for both reading and writing, a FIFO waits for no other end.
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		v.fifos = append(v.fifos, f)
	}
	return f, err
}

// start runs the command under a keeper of its own.
func (v *server) start(s *Shop, c isolate.Command) (err error) {
	if v.keeper, err = s.newKeeper(); err == nil {
		v.follow(func(ctx context.Context) { _, _ = v.keeper.Run(ctx, c) })
	}
	return err
}

// follow takes the process to be alive until live returns, however it ends.
func (v *server) follow(live func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	v.kill = cancel
	go func() {
		live(ctx)
		close(v.gone)
		v.requests.Close() // or a long request could wait for ever
	}()
}

func (v *server) isGone() bool {
	select {
	case <-v.gone:
		return true
	default:
		return false
	}
}

// stop kills the process, if it was started, and gives up what it held.
func (v *server) stop() {
	if v.keeper != nil {
		v.keeper.Hurry()
		defer v.keeper.close()
	}
	if v.kill != nil {
		v.kill()
		<-v.gone
	}
	for _, f := range v.fifos {
		f.Close()
	}
	RemoveAll(v.scratch)
}
