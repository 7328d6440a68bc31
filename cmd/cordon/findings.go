package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/saved"
)

func (a *app) findings(*cli.Context) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	if len(a.line.operands) == 0 {
		return result.Usage(errors.New("findings needs a log, or - for standard input"))
	}
	checks, err := run.LoadChecks(cfg)
	if err != nil {
		return err
	}
	tool := ""
	if given := a.line.values()["tool"]; given != nil && len(cfg.Tools) == 1 {
		tool = cfg.Tools[0]
	}
	j, err := saved.Judge(a.line.operands, a.stdin, tool, checks.Rules)
	if err != nil {
		return result.Usage(err)
	}
	if checks.Baseline != nil {
		baseline.New(baseline.List(checks.Baseline)).Mark(j.Findings, cfg.OnlyNew)
	}
	// A profile's path is for a run's report.
	if a.line.values()["json"] != nil {
		if err := atomicfile.Write(cfg.JSON, j.WriteJSON); err != nil {
			return result.Usage(err)
		}
	}
	c := a.console(a.stdout, a.stdout, &cfg.Settings)
	for _, w := range j.Warnings {
		c.Notice("warning: " + w)
	}
	c.Findings(j.Findings, j.Rules, j.Unchecked...)
	if !j.Clean() {
		return exitCode(result.ExitFailed)
	}
	return nil
}
