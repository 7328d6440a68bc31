package main

import (
	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/doctor"
)

func (a *app) doctor(*cli.Context) error {
	cfg, err := a.config()
	if err != nil {
		cfg = &config.Resolved{}
	}
	out := a.secrets.NewWriter(a.stdout)
	defer out.Flush()
	return exitCode(doctor.Check(newStopper().ctx, out, cfg, err))
}
