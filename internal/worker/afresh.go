package worker

import (
	"context"
	"io"

	"github.com/cordon-ci/cordon/isolate"
)

// freshLauncher starts a new process for a job.
type freshLauncher struct {
	slot   *Slot
	keeper *keeper
}

func (l freshLauncher) launch(ctx context.Context, c isolate.Command, output io.Writer) (isolate.Exit, error) {
	return l.slot.exec(ctx, c, output)
}

func (l freshLauncher) processes() []int { return l.keeper.Processes() }

func (freshLauncher) sharedWatches() []sharedWatch { return nil }
