package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/run"
	"github.com/cordon-ci/cordon/internal/verdict"
)

func (a *app) request(cfg *config.Resolved, s *stopper, c *console.Console) run.Request {
	targets, args := a.line.targetsAndArgs(cfg)
	return run.Request{
		Config: cfg, Targets: targets, Args: args, Borrowed: a.line.borrowedByKind(), Command: a.line.words(),
		Version: version(), Started: a.started, Console: c, Hurry: s.hurry, Unset: a.unset,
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
	if err != nil {
		return a.refuse(err)
	}
	if err := checkOverwrites(&cfg.Settings); err != nil {
		return a.forBisect(err)
	}
	if err := publish.Check(&cfg.Settings); err != nil {
		return a.refuse(err)
	}
	if flag := a.line.debuggerFlag(); flag != "" && term.IsTerminal(int(os.Stdin.Fd())) {
		return a.runAtTerminal(cfg, flag)
	}
	a.supersede(&cfg.Settings, result.Problemf(result.ExitInterrupted, "the run has not ended: it is still going, or cordon was killed"))
	s := newStopper()
	if cfg.RunTimeout.Duration > 0 {
		s.within(cfg.RunTimeout.Duration, a.started)
	}
	c := a.console(s.watch(a.stdout), a.stdout, &cfg.Settings)
	report, err := a.engine(cfg)(s.ctx, a.request(cfg, s, c))
	if err != nil {
		// Nothing ran. Say so in the reports too, or CI would publish the last ones.
		a.warn("%v", err)
		if report = a.emptyRun(err); report.ExitCode == result.ExitUsage {
			a.withdraw(&cfg.Settings, err)
			cfg.JUnit, cfg.JSON, cfg.HTML = "", "", "" // a typo makes no new files
		}
		c = nil
	}
	code := a.publish(report, &cfg.Settings, c)
	if cfg.Bisect {
		return exitCode(verdict.ForBisect(report, s.wasInterrupted()))
	}
	return code
}

// checkOverwrites returns an error if a run would replace a file of the user's.
// It comes before anything is touched, even an earlier report.
func checkOverwrites(s *config.Settings) error {
	if err := publish.CheckReplaceable(s); err != nil || s.Resume {
		return err
	}
	if err := journal.CheckFolder(s.Out); err != nil {
		return result.Usage(err)
	}
	return nil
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
	if err == nil {
		a.line.flags = append(a.line.flags, flagValue{"out", dir})
		a.line, err = a.line.over(earlier)
	}
	if err != nil {
		return nil, result.Usage(fmt.Errorf("--resume: %w", err))
	}
	return a.config()
}

// earlierLine returns the command line of the run in dir.
func (a *app) earlierLine(dir string) (commandLine, error) {
	record, err := journal.Read(dir)
	if err != nil {
		return commandLine{}, err
	}
	line, err := parse(a.commands(), record.Command)
	line.secrets = record.Secrets
	return line, err
}
