package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
)

func (a *app) list(*cli.Context) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	s := newStopper()
	p, err := run.List(s.ctx, a.request(cfg, s, a.console(a.stderr, a.stderr, &cfg.Settings)))
	if err != nil {
		return err
	}
	for _, w := range p.Warnings {
		a.warn("warning: %s", explain.Name(w))
	}
	for _, w := range p.Risks {
		a.warn("warning: %s", explain.Name(w.Text))
	}
	var unlisted error
	for _, t := range p.Tests {
		fmt.Fprintln(a.stdout, explain.Name(t.ID))
		if t.Case.Unlisted() {
			a.warn("%s: %s", explain.Name(t.ID), t.Case.Settled.Message)
			unlisted = exitCode(result.ExitFailed)
		}
	}
	return errors.Join(p.Empty(), unlisted)
}
