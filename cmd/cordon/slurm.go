package main

import (
	"context"
	"os"
	"slices"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/slurm"
)

// engine returns what carries out the run. A resumed one goes on where it began.
func (a *app) engine(cfg *config.Resolved) func(context.Context, run.Request) (*result.Run, error) {
	onSlurm := cfg.Slurm
	if cfg.Resume {
		earlier, err := journal.Read(cfg.Out)
		onSlurm = err == nil && earlier.Array != nil
	}
	if !onSlurm {
		return run.Run
	}
	return func(ctx context.Context, req run.Request) (*result.Run, error) {
		return slurm.Run(ctx, req, a.line.forTask())
	}
}

// forTask returns the arguments that a task shares with its submitter. Variables
// become flags, since a site may keep the environment from its jobs.
func (l commandLine) forTask() []string {
	given := l.values()
	l.command, l.flags = nil, slices.Clone(l.flags)
	for _, o := range config.Options() {
		if value := os.Getenv(o.Variable()); value != "" && given[o.Name] == nil && !replacedBy(given, o.Name) {
			l.flags = append(l.flags, flagValue{o.Name, value})
		}
	}
	l.flags = slices.DeleteFunc(l.flags, func(f flagValue) bool {
		return slices.Contains([]string{"slurm", "resume", "shard", "out", "timings"}, f.name)
	})
	return l.words()
}

// replacedBy reports whether a flag of another name overrides the option.
func replacedBy(given map[string][]string, name string) bool {
	return name == "memcheck" && given["tool"] != nil || name == "tool" && given["memcheck"] != nil
}

func isTask() bool { return os.Getenv(slurm.TaskVariable) != "" }

// runTask runs one shard on a node. Whatever its flags, variables and profile
// say, it publishes nothing and keeps no deadline: those are the submitter's.
func (a *app) runTask() error {
	os.Unsetenv(slurm.TaskVariable) // a test may run cordon too
	cfg, err := a.config()
	if err != nil {
		return err
	}
	s := newStopper()
	c := a.console(a.stdout, a.stdout, &cfg.Settings)
	report, err := slurm.Task(s.ctx, a.request(cfg, s, c))
	if err != nil {
		return err
	}
	c.Summary(report)
	return exitCode(report.ExitCode)
}
