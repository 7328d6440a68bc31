package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/console"
	"github.com/cordon-ci/cordon/internal/explain"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/verdict"
)

func (a *app) request(cfg *config.Resolved, s *stopper, c *console.Console) run.Request {
	return run.Request{
		Config: cfg, Targets: a.line.operands, Args: a.line.args, Command: a.line.words(),
		Version: version(), Started: a.started, Console: c, Hurry: s.hurry,
	}
}

func (a *app) run(*cli.Context) error {
	if isTask() {
		return a.runTask()
	}
	cfg, err := a.config()
	if err == nil && cfg.Resume {
		cfg, err = a.resumed(cfg)
	}
	if err == nil {
		err = publish.Check(&cfg.Settings)
	}
	if err != nil {
		return a.forBisect(err)
	}
	s := newStopper()
	if cfg.RunTimeout.Duration > 0 {
		s.within(cfg.RunTimeout.Duration, a.started)
	}
	c := a.console(s.watch(a.stdout), a.stdout, &cfg.Settings)
	report, err := a.engine(cfg)(s.ctx, a.request(cfg, s, c))
	if err != nil {
		// Nothing ran. Say so in the reports too, or CI would publish the last ones.
		a.warn("%v", err)
		p := result.ProblemOf(err)
		report = &result.Run{Version: result.Version, ExitCode: p.Code, Problems: []result.Problem{p}}
		report.Cordon, report.Started = version(), a.started
		if p.Code == result.ExitUsage {
			cfg.JUnit, cfg.JSON, cfg.HTML = "", "", "" // a typo must not cost a report
		}
		c = nil
	}
	code := a.publish(report, &cfg.Settings, c)
	if cfg.Bisect {
		return exitCode(verdict.ForBisect(report, s.wasInterrupted()))
	}
	return code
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

// forBisect keeps git bisect from taking a mistake in the flags or the config
// for a bad commit.
func (a *app) forBisect(err error) error {
	if a.line.values()["bisect"] == nil && os.Getenv("CORDON_BISECT") == "" {
		return err
	}
	a.warn("%v", err)
	return exitCode(verdict.BisectSkip)
}

// resumed returns the config of the run that --resume means, under any new flags.
func (a *app) resumed(cfg *config.Resolved) (*config.Resolved, error) {
	dir := cfg.Out
	if dir == "" {
		var err error
		if dir, err = journal.Last(); err != nil {
			return nil, result.Usage(fmt.Errorf("--resume: %w with --out", err))
		}
	}
	earlier, err := a.earlierLine(dir)
	if err != nil {
		return nil, result.Usage(fmt.Errorf("--resume: %w", err))
	}
	a.line.flags = append(a.line.flags, flagValue{"out", dir})
	a.line = a.line.over(earlier)
	return a.config()
}

// earlierLine returns the command line of the run in dir.
func (a *app) earlierLine(dir string) (commandLine, error) {
	record, err := journal.Read(dir)
	if err != nil {
		return commandLine{}, err
	}
	return parse(a.commands(), record.Command)
}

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
	code := exitCode(0)
	for _, t := range p.Tests {
		fmt.Fprintln(a.stdout, explain.Name(t.ID))
		if t.Case.Unlisted() {
			a.warn("%s: %s", explain.Name(t.ID), t.Case.Settled.Message)
			code = exitCode(result.ExitFailed)
		}
	}
	return errors.Join(p.Empty(), code.orNil())
}

func (c exitCode) orNil() error {
	if c == 0 {
		return nil
	}
	return c
}

func (a *app) report(*cli.Context) error {
	// No profile applies: a run's own reports must not be overwritten by a look at it.
	cfg, err := config.FromFlags(a.line.values(), os.Getenv)
	if err != nil {
		return result.Usage(err)
	}
	dirs := a.line.operands
	if len(dirs) == 0 {
		last, err := journal.Last()
		if err != nil {
			return result.Usage(err)
		}
		dirs = []string{last}
	}
	report, err := journal.Load(dirs...)
	if err != nil {
		return result.Usage(err)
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
