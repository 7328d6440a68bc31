package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
)

func (a *app) checkRules(*cli.Context) error {
	paths := a.line.operands
	if len(paths) == 0 {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		if paths = cfg.Suppressions; len(paths) == 0 {
			return result.Usage(errors.New("name a suppressions file, or a profile that has one"))
		}
	}
	set, err := rules.Load(checkers.All, paths, time.Now())
	if err != nil {
		return result.Usage(err)
	}
	complaints := set.Lint()
	for _, complaint := range complaints {
		fmt.Fprintln(a.stdout, complaint)
	}
	fmt.Fprintf(a.stdout, "rules: %d, to fix: %d\n", len(set.List()), len(complaints))
	if len(complaints) > 0 {
		return exitCode(result.ExitFailed)
	}
	return nil
}

func (a *app) draftRules(*cli.Context) error {
	paths, err := a.operandsOrLastRun()
	if err != nil {
		return err
	}
	var findings []result.Finding
	for _, path := range paths {
		more, err := saved.Collect(path, a.stdin)
		if err != nil {
			return result.Usage(err)
		}
		findings = append(findings, more...)
	}
	if !slices.ContainsFunc(findings, func(f result.Finding) bool { return f.SuppressedBy == "" }) {
		a.warn("there is nothing to draft: no finding is left unsuppressed")
	}
	return rules.Draft(checkers.All, a.stdout, findings, time.Now())
}

func (a *app) importRules(*cli.Context) error {
	if len(a.line.operands) != 1 {
		return result.Usage(errors.New("import needs one XML file"))
	}
	f, err := os.Open(a.line.operands[0])
	if err != nil {
		return result.Usage(err)
	}
	defer f.Close()
	skipped, err := checkers.All.ImportRules(a.stdout, f)
	if err != nil {
		return result.Usage(fmt.Errorf("%s: %w", f.Name(), err))
	}
	for _, why := range skipped {
		a.warn("%s: %s", f.Name(), why)
	}
	if len(skipped) > 0 {
		return exitCode(result.ExitFailed)
	}
	return nil
}
