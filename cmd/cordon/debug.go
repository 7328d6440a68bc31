package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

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
			kept := []string{"config", "profile", "python", "gpus", "marker"}
			earlier.flags = slices.DeleteFunc(earlier.flags, func(f flagValue) bool { return !slices.Contains(kept, f.name) })
			a.line = a.line.over(earlier)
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
