package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/isolate"
)

// keeper is an isolate.Keeper that hurries when the executor does.
type keeper struct {
	*isolate.Keeper
	release func() bool
}

func (x *Executor) newKeeper() (*keeper, error) {
	k, err := isolate.NewKeeper()
	if err != nil {
		return nil, err
	}
	return &keeper{k, context.AfterFunc(x.Hurry, k.Hurry)}, nil
}

func (k *keeper) close() {
	k.release()
	k.Close()
}

func (s *Slot) keeper() (k *keeper, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.own == nil {
		s.own, err = s.executor.newKeeper()
	}
	return s.own, err
}

func (s *Slot) dropKeeper() {
	s.mu.Lock()
	k := s.own
	s.own = nil
	s.mu.Unlock()
	if k != nil {
		k.close()
	}
}

// exec runs a command under the slot's keeper.
func (s *Slot) exec(ctx context.Context, c isolate.Command, output io.Writer) (isolate.Exit, error) {
	k, err := s.keeper()
	if err != nil {
		return isolate.Exit{}, err
	}
	k.Capture(output)
	exit, err := k.Run(ctx, c)
	k.Capture(io.Discard)
	if errors.Is(err, isolate.ErrLost) {
		s.dropKeeper()
	}
	return exit, err
}

// Exec runs a command that is not a test, and returns what it printed. A limit
// of 0 is none.
func (s *Slot) Exec(ctx context.Context, c isolate.Command, limit time.Duration) (isolate.Exit, string, error) {
	if limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("it had not ended after %s", limit))
		defer cancel()
	}
	var output strings.Builder
	clipped := clip.NewWriter(&output, maxLog)
	exit, err := s.exec(ctx, c, clipped)
	_ = clipped.Flush() // a Builder never fails
	return exit, output.String(), err
}

// Hold keeps the driver initialised for these GPUs until ctx ends.
func (x *Executor) Hold(ctx context.Context, gpus []string) {
	slot := x.NewSlot(0)
	defer slot.Close()
	c := isolate.Command{Args: []string{"/proc/self/exe", gpu.HoldArg}, Env: x.Mask(os.Environ(), gpus, false)}
	_, _ = slot.exec(ctx, c, io.Discard) // without it, tests only start more slowly
}
