package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/explain"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/shell"
)

// TaskVariable is set for the cordon that a task starts, which then calls [Task].
const TaskVariable = "CORDON_SLURM_TASK"

func scriptPath(dir string) string { return filepath.Join(dir, journal.LogsDir, "task.sh") }

// writeScript writes the batch script of the run in dir, which is absolute.
// Every word of the user's is quoted onto the last line, where sbatch looks for
// no directives.
func writeScript(dir string, shards int, arguments []string) error {
	self, errSelf := os.Executable()
	here, errHere := os.Getwd()
	if err := errors.Join(errSelf, errHere); err != nil {
		return fmt.Errorf("write the batch script: %w", err)
	}
	timings := timingsPath(dir)
	if _, err := os.Stat(timings); err != nil {
		timings = ""
	}
	return os.WriteFile(scriptPath(dir), fmt.Appendf(nil, `#!/bin/bash
export %s=1
shard=$SLURM_ARRAY_TASK_ID
cd %s && exec %s run --shard="$shard"/%d --out=%s"$shard" %s
`, TaskVariable, shell.Join(here), shell.Join(self), shards, shell.Join(journal.TaskPrefix(dir)),
		shell.Join(append([]string{"--timings=" + timings}, arguments...)...)), 0o666)
}

// Task runs one shard, or what an earlier task left of it; so Slurm may also
// requeue it. It leaves history and reports to the submitter.
func Task(ctx context.Context, req run.Request) (*result.Run, error) {
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	when := make(chan time.Time, 1)
	context.AfterFunc(terminated, func() { when <- time.Now() })

	release, err := journal.BorrowHome()
	if err != nil {
		return nil, err
	}
	defer release()
	cfg := req.Config
	_, err = journal.Read(cfg.Out)
	cfg.Resume, cfg.NoBuild = err == nil, true
	// On a node whose GPU is broken, tests that skip without one would look well.
	cfg.RequireGPU = cfg.RequireGPU || cfg.Cluster.GPUs > 0 && len(cfg.GPUs) == 0
	report, err := run.Run(ctx, req)
	if err != nil {
		return nil, err
	}

	var events []journal.Event
	if report.ExitCode != result.ExitOK {
		select {
		case t := <-when:
			events = retract(report.Tests, t)
		case <-time.After(signalSpread):
		}
	}
	w, _, err := journal.Reopen(cfg.Out)
	if err != nil {
		return nil, err
	}
	for _, e := range append(events, journal.Event{SignedOff: true}) {
		err = w.Append(e)
	}
	return report, errors.Join(err, w.Close())
}

// signalSpread is ample for Slurm to send SIGTERM to each process of a job, on
// a busy node. It may reach a test first, which then seems to fail.
const signalSpread = 500 * time.Millisecond

// retract returns the events that take back the failures which a SIGTERM at
// this time may have caused. A finding or a GPU fault is no signal's doing.
func retract(tests []result.Result, terminated time.Time) []journal.Event {
	const why = "Slurm ended its task"
	stands := func(a result.Attempt) bool {
		early := a.Start.Add(a.Duration.Duration()).Before(terminated.Add(-signalSpread))
		return a.Red() && early || a.Status == result.Timeout || len(result.Open(a.Findings)) > 0 || a.Fault != "" || a.FaultXid() != 0
	}
	events := []journal.Event{{Problem: &result.Problem{Code: result.ExitInterrupted, Message: "interrupted by SIGTERM"}}}
	for _, t := range tests {
		if t.Status.Red() && len(t.Attempts) > 0 && !slices.ContainsFunc(t.Attempts, stands) {
			events = append(events,
				journal.Event{ID: t.ID, Result: &result.Result{Status: result.NotRun, Message: why}},
				journal.Event{Warning: fmt.Sprintf("%s failed just as %s, which is not held against it: %s", t.ID, why, explain.Headline(&t))})
		}
	}
	return events
}
