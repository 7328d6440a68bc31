// Package slurm carries out a run as a job array. The submitter builds, plans
// and reports; each task is cordon again, running one shard. They share nothing
// but the run's folder.
package slurm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
)

// Run is [run.Run] on a cluster. The arguments are what each task gives to
// `cordon run`, and name no shard, folder or timings.
func Run(ctx context.Context, req run.Request, arguments []string) (*result.Run, error) {
	cfg := req.Config
	checks, err := check(cfg)
	if err != nil {
		return nil, err
	}
	p, err := list(ctx, req)
	if err != nil {
		return nil, err
	}
	h := header(req, p, checks.Baseline)
	var w *journal.Writer
	if cfg.Resume {
		w, err = reopen(cfg.Out, &h, p)
	} else {
		w, err = create(ctx, cfg, h, p)
	}
	if err != nil {
		return nil, result.Usage(err)
	}
	defer w.Close()
	w.MarkLast()

	h.Info.Notes = []string{fmt.Sprintf("slurm: %s, named %s", explain.Count(h.Array.Shards, "shard"), h.Array.Name)}
	req.Console.Header(h.Info, len(p.Tests))
	if err = p.Empty(); err == nil {
		err = supervise(ctx, req, w, h, arguments)
	}
	if err != nil {
		_ = w.Append(journal.Event{Problem: new(result.ProblemOf(err))}) // the next one fails too
	}
	ended := w.Append(journal.Event{Ended: new(result.SecondsOf(time.Since(req.Started)))})

	report, err := journal.Load(w.Dir)
	if err != nil {
		return nil, err
	}
	if ended != nil {
		report.Problems, report.ExitCode = append(report.Problems, result.ProblemOf(ended)), report.ExitCode.Worse(result.ExitEnvironment)
	}
	req.Remember(p, report, "")
	return report, nil
}

// check finds the mistakes that every task would, after its wait in the queue.
func check(cfg *config.Resolved) (*run.Checks, error) {
	c := cfg.Cluster
	var err error
	switch {
	case cfg.Shard.Count > 0:
		err = errors.New("--slurm makes its own shards; drop --shard, and set shards under slurm: in cordon.yaml")
	case c.Shards < 0 || c.GPUs < 0 || c.Resubmits != nil && *c.Resubmits < 0:
		err = fmt.Errorf("%s: slurm: shards, gpus and resubmits can't be negative", cfg.Path)
	}
	if err := errors.Join(err, checkOptions(c.Options)); err != nil {
		return nil, result.Usage(err)
	}
	checks, err := run.LoadChecks(cfg)
	if err != nil {
		return nil, err
	}
	if cfg.Timings != "" && !cfg.Resume {
		if _, err := result.ReadJSON(cfg.Timings); err != nil {
			return nil, result.Usage(fmt.Errorf("--timings: %w", err))
		}
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return nil, fmt.Errorf("--slurm: %w; run this where jobs are submitted", err)
	}
	return checks, nil
}

// list builds, and plans the whole selection.
func list(ctx context.Context, req run.Request) (*plan.Plan, error) {
	here := *req.Config
	here.GPUs = nil // they are the nodes'
	req.Config = &here
	return run.List(ctx, req)
}

func header(req run.Request, p *plan.Plan, baseline *result.Earlier) journal.Header {
	cfg := req.Config
	h := journal.Header{
		Command: req.Command, Digest: p.Digest(), Tests: len(p.Tests), Gates: p.Gates(cfg, baseline),
		Array: &journal.Array{Name: "cordon-" + strings.ToLower(rand.Text()[:12]), Shards: max(1, cfg.Cluster.Shards)},
		Info:  req.Info(p),
	}
	// No node is asked for in vain. But what is settled here may be many tests there.
	if !slices.ContainsFunc(p.Tests, func(t *plan.Test) bool { return t.Case.Settled != nil }) {
		h.Array.Shards = min(h.Array.Shards, len(p.Tests))
	}
	return h
}

func create(ctx context.Context, cfg *config.Resolved, h journal.Header, p *plan.Plan) (*journal.Writer, error) {
	if earlier, err := journal.Read(cfg.Out); cfg.Out != "" && err == nil && earlier.Array != nil {
		if queue, _ := (client{earlier.Array.Name}).queue(ctx); len(queue) > 0 && !earlier.Ended {
			return nil, fmt.Errorf("%s: its tasks are still on Slurm; follow them with --resume, or end them with `scancel --name %s`", cfg.Out, earlier.Array.Name)
		}
	}
	w, err := journal.Create(cfg.Out)
	if err != nil {
		return nil, err
	}
	w.Secrets = p.Secrets
	err = errors.Join(keepTimings(cfg.Timings, w.Dir), w.Begin(h, p.Entries()))
	for _, t := range p.Tests {
		if o := t.Case.Settled; o != nil && err == nil {
			err = w.Append(journal.Event{ID: t.ID, Result: &result.Result{Status: o.Status, Message: o.Message}})
		}
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func timingsPath(dir string) string { return filepath.Join(dir, journal.LogsDir, "timings.json") }

// keepTimings copies the file, since a task that starts late, or in a resumed
// run, must divide as the others did though a report has replaced it.
func keepTimings(path, dir string) error {
	if path == "" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return atomicfile.Write(timingsPath(dir), func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
}

// reopen continues the run in dir, and gives h its array.
func reopen(dir string, h *journal.Header, p *plan.Plan) (*journal.Writer, error) {
	w, earlier, err := journal.Reopen(dir)
	if err != nil {
		return nil, err
	}
	w.Secrets, h.Digest = p.Secrets, p.Resume(earlier.Digest)
	if err = earlier.Resumable(*h); err == nil {
		h.Array, err = earlier.Array, w.Append(journal.Event{Resumed: &h.Info})
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}
