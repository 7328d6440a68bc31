package worker

import "context"

// freshStarter starts a new process for a job.
type freshStarter struct {
	slot   *Slot
	keeper *keeper
}

func (s freshStarter) run(ctx context.Context, p *process) (err error) {
	only := p.ranks[0]
	only.result.Exit, err = s.slot.exec(ctx, only.command, only.output)
	return err
}

func (s freshStarter) processes() []int { return s.keeper.Processes() }

func (s freshStarter) folder() (string, error) { return s.slot.emptyScratch() }

func (s freshStarter) watches(j Job, scratch string) watches {
	return s.slot.executor.newWatches(j, scratch, nil)
}
