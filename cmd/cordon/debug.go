package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
)

func (a *app) debug(*cli.Context) error {
	if len(a.line.operands) == 0 {
		return result.Usage(errors.New("debug needs a test's id; `cordon list` prints them"))
	}
	id := a.line.operands[0]
	a.line.operands = a.line.operands[1:]
	if last, err := journal.Last(); err == nil && len(a.line.operands) == 0 {
		if earlier, err := a.earlierLine(last); err == nil {
			// Keep what finds and sets up tests, and drop what selected among them.
			kept := []string{"config", "profile", "python", "gpus", "marker", "preset", "build-config", "mask"}
			earlier.flags = slices.DeleteFunc(earlier.flags, func(f flagValue) bool { return !slices.Contains(kept, f.name) })
			if a.line, err = a.line.over(earlier); err != nil {
				return result.Usage(err)
			}
		}
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	cfg.SelectOnly(id)
	s := newStopper() // from here on, Ctrl-C is the debugger's
	return run.Debug(s.ctx, a.request(cfg, s, a.console(a.stderr, a.stderr, &cfg.Settings)), a.stdin, a.stdout, a.stderr)
}

// runAtTerminal takes the place of a run whose framework is to open a prompt.
func (a *app) runAtTerminal(cfg *config.Resolved, flag string) error {
	a.withdraw(&cfg.Settings, result.Problemf(result.ExitInterrupted, "no report was written, since the run had %s", flag))
	s := newStopper() // from here on, Ctrl-C is the debugger's
	passed, err := run.AtTerminal(s.ctx, a.request(cfg, s, a.console(a.stderr, a.stderr, &cfg.Settings)), a.stdin, a.stdout, a.stderr)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", flag, err)
	case !passed:
		return exitCode(result.ExitFailed)
	}
	return nil
}
