package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
)

func (a *app) report(*cli.Context) error {
	// No profile applies: a run's own reports must not be overwritten by a look at it.
	cfg, err := config.FromFlags(a.line.values(), os.Getenv)
	if err != nil {
		return a.refuse(result.Usage(err))
	}
	if err := publish.CheckReplaceable(cfg); err != nil {
		return err
	}
	report, err := a.loadRuns()
	if err != nil {
		return a.refuse(result.Usage(err))
	}
	c := a.console(newStopper().watch(a.stdout), a.stdout, cfg)
	c.Header(report.Info, len(report.Tests))
	if cfg.Verbose > 0 {
		for _, t := range report.Tests {
			c.Result(t)
		}
	}
	return a.publish(report, cfg, c)
}

// loadRuns merges the runs that the operands name, or loads the latest.
func (a *app) loadRuns() (*result.Run, error) {
	if len(a.line.operands) > 0 {
		return journal.Load(a.line.operands...)
	}
	dir, err := journal.Latest()
	if err != nil {
		return nil, err
	}
	return journal.Load(dir)
}

func (a *app) operandsOrLastRun() ([]string, error) {
	if len(a.line.operands) > 0 {
		return a.line.operands, nil
	}
	last, err := journal.Last()
	if err != nil {
		return nil, result.Usage(err)
	}
	return []string{last}, nil
}

// publish writes the reports, then the summary unless c is nil. It is how every
// run ends.
func (a *app) publish(report *result.Run, s *config.Settings, c *console.Console) exitCode {
	if err := publish.Files(report, s); err != nil {
		p := result.ProblemOf(err)
		report.Problems, report.ExitCode = append(report.Problems, p), report.ExitCode.Worse(p.Code)
	}
	if err := publish.GitHub(a.stdout, report); err != nil {
		a.warn("report to GitHub: %v", err)
	}
	if c != nil {
		c.Summary(report)
	}
	return exitCode(report.ExitCode)
}
