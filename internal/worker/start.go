package worker

import (
	"context"
	"io"
	"os"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/isolate"
)

// starter launches a job in a new process.
type starter struct {
	slot    *Slot
	keeper  *keeper
	job     Job
	scratch string
}

func (s *starter) processes() []int { return s.keeper.Processes() }

func (s *starter) launch(ctx context.Context, c isolate.Command, output io.Writer) (ending, error) {
	if !s.job.Sanitized() {
		exit, err := s.slot.exec(ctx, c, output)
		return ending{exit: exit}, err
	}
	check := s.slot.executor.newCheck(s.job, s.scratch)
	exit, err := s.slot.exec(ctx, check.wrap(c), output)
	return check.whole(exit), err
}

// Hold keeps the driver initialised for these GPUs until ctx ends.
func (x *Executor) Hold(ctx context.Context, gpus []string) {
	slot := x.NewSlot(0)
	defer slot.Close()
	c := isolate.Command{Args: []string{"/proc/self/exe", gpu.HoldArg}, Env: x.Mask(os.Environ(), gpus)}
	_, _ = slot.exec(ctx, c, io.Discard) // without it, tests only start more slowly
}
