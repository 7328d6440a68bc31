package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/kernel"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
)

func (a *app) kernels(*cli.Context) error {
	cfg, err := config.FromFlags(a.line.values(), os.Getenv)
	if err != nil {
		return result.Usage(err)
	}
	var report *result.Run
	if len(a.line.operands) == 1 {
		report, _, err = saved.Run(a.line.operands[0])
	} else {
		report, err = a.loadRuns()
	}
	if err != nil {
		return result.Usage(err)
	}
	if !slices.ContainsFunc(report.Tests, func(r result.Result) bool { return r.Launched != nil }) {
		return result.Usage(errors.New("that report has no kernels: only a run on a GPU records them, with the guard or with --sanitize, and JUnit XML leaves them out"))
	}
	if len(cfg.Kernel) > 0 {
		if report.Kernels = kernel.Matching(report.Kernels, cfg.Kernel...); len(report.Kernels) == 0 {
			return result.Usage(fmt.Errorf("--kernel: the run has no kernel like %q", cfg.Kernel[0]))
		}
		cfg.Verbose = max(cfg.Verbose, 1)
	}
	a.console(a.stdout, a.stdout, cfg).Kernels(report)
	return nil
}
