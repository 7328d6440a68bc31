package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/check/baseline"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/saved"
	"github.com/cordon-ci/cordon/internal/secret"
)

func (a *app) findings(*cli.Context) error {
	cfg, err := a.config()
	if err != nil {
		return a.refuse(err)
	}
	// A profile's path is for a run's report.
	wantsJSON := a.line.values()["json"] != nil
	if err := publish.CheckReplaceable(&config.Settings{JSON: cfg.JSON}); err != nil && wantsJSON {
		return err
	}
	if len(a.line.operands) == 0 {
		return a.refuse(result.Usage(errors.New("findings needs a log, or - for standard input")))
	}
	checks, err := run.LoadChecks(cfg)
	if err != nil {
		return a.refuse(err)
	}
	a.withdrawFindings(errors.New("the logs have not been judged: cordon is still reading them, or was killed"))
	tool := ""
	if given := a.line.values()["tool"]; given != nil && len(cfg.Tools) == 1 {
		tool = cfg.Tools[0]
	}
	j, err := saved.Judge(a.line.operands, a.stdin, tool, checks.Rules)
	if err != nil {
		return a.refuse(result.Usage(err))
	}
	if checks.Baseline != nil {
		baseline.New(baseline.List(checks.Baseline)).Mark(j.Findings, cfg.OnlyNew)
	}
	j = secret.Masked(a.secrets, j)
	if wantsJSON {
		if err := publish.File(cfg.JSON, j.WriteJSON); err != nil {
			return result.Usage(err)
		}
	}
	c := a.console(a.stdout, a.stdout, &cfg.Settings)
	for _, w := range j.Warnings {
		c.Notice("warning: " + w)
	}
	for _, hint := range rules.BuiltinHints(checkers.All, j.Findings) {
		c.Notice("hint: " + hint)
	}
	c.Findings(j.Findings, j.Rules, j.Unchecked...)
	if !j.Clean() {
		return exitCode(result.ExitFailed)
	}
	return nil
}
