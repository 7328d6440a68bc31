package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/shell"
)

// TaskVariable is set for the cordon that a task starts, which then calls [Task].
const TaskVariable = "CORDON_SLURM_TASK"

func scriptPath(dir string) string { return filepath.Join(dir, journal.LogsDir, "task.sh") }

// writeScript returns the batch script of the run in dir, which is absolute, and keeps
// a copy there that has variables for its secrets. The script itself can't have those,
// since a site may keep the environment from its jobs.
//
// Every word of the user's is quoted onto the last line, where sbatch looks for
// no directives.
func writeScript(dir string, shards int, arguments []string, secrets *secret.Set) (string, error) {
	self, errSelf := os.Executable()
	here, errHere := os.Getwd()
	if err := errors.Join(errSelf, errHere); err != nil {
		return "", fmt.Errorf("write the batch script: %w", err)
	}
	timings := timingsPath(dir)
	if _, err := os.Stat(timings); err != nil {
		timings = ""
	}
	head := fmt.Sprintf(`#!/bin/bash
export %s=1
shard=$SLURM_ARRAY_TASK_ID
cd %s && exec %s run --shard="$shard"/%d --out=%s"$shard" %s `,
		TaskVariable, shell.Join(here), shell.Join(self), shards, shell.Join(journal.TaskPrefix(dir)), shell.Join("--timings="+timings))
	err := os.WriteFile(scriptPath(dir), []byte(head+secrets.Shell(arguments...)+"\n"), 0o666)
	return head + shell.Join(arguments...) + "\n", err
}

// Task runs one shard, or what an earlier task left of it; so Slurm may also
// requeue it.
func Task(ctx context.Context, req run.Request) (*result.Run, error) {
	cfg := req.Config
	_, err := journal.Read(cfg.Out)
	req.Task, cfg.Resume, cfg.NoBuild = true, err == nil, true
	// On a node whose GPU is broken, tests that skip without one would look well.
	cfg.RequireGPU = cfg.RequireGPU || cfg.Cluster.GPUs > 0 && len(cfg.GPUs) == 0
	return run.Run(ctx, req)
}
