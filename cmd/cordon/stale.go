package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
	"github.com/cordon-ci/cordon/internal/secret"
)

// In a workspace that is kept, what an earlier run left must not be taken for
// the outcome of a command that failed or was killed before it had its own.

// supersede marks the earlier run and withdraws its reports, for this reason.
func (a *app) supersede(s *config.Settings, why error) {
	if !s.Resume {
		journal.Supersede(s.Out)
	}
	a.withdraw(s, why)
}

func (a *app) withdraw(s *config.Settings, why error) {
	if err := publish.Withdraw(a.emptyRun(why), s); err != nil {
		a.warn("%v", err)
	}
}

// withdrawFindings replaces the earlier JSON of "cordon findings" with one that
// says why nothing was checked.
func (a *app) withdrawFindings(why error) {
	if a.line.values()["json"] == nil {
		return // a profile's path is for a run's report
	}
	s := a.destinations(true)
	standIn := saved.Findings{Version: result.Version, Findings: []result.Finding{}, Unchecked: []string{a.secrets.Mask(why.Error())}}
	inputs := slices.Concat(a.line.operands, []string{s.Baseline})
	if err := publish.WithdrawFile(s.JSON, standIn.WriteJSON, inputs...); err != nil {
		a.warn("%v", err)
	}
}

// emptyRun returns the report of a run that has no results, for this reason.
func (a *app) emptyRun(why error) *result.Run {
	p := secret.Masked(a.secrets, result.ProblemOf(why))
	run := &result.Run{Version: result.Version, ExitCode: p.Code, Problems: []result.Problem{p}}
	run.Cordon, run.Started = version(), a.started
	return run
}

// refuse ends a command whose flags, config or operands are wrong.
func (a *app) refuse(err error) error {
	switch strings.Join(a.line.command, " ") {
	case "run":
		a.supersede(a.destinations(true), err)
	case "report":
		a.withdraw(a.destinations(false), err)
	case "findings":
		a.withdrawFindings(err)
		return err
	}
	return a.forBisect(err)
}

// destinations returns the settings that say where results go, as far as they
// can be known though something else is wrong.
func (a *app) destinations(withProfiles bool) *config.Settings {
	wanted := []string{"junit", "json", "html", "out", "baseline", "timings", "lf-from", "resume", "config", "profile", "preset"}
	flags, variables := a.line.values(), map[string]string{}
	maps.DeleteFunc(flags, func(name string, _ []string) bool { return !slices.Contains(wanted, name) })
	for _, o := range config.Options() {
		if slices.Contains(wanted, o.Name) {
			variables[o.Variable()] = os.Getenv(o.Variable())
		}
	}
	getenv := func(name string) string { return variables[name] }
	if cfg, _ := config.Resolve(flags, getenv); cfg != nil && withProfiles {
		return &cfg.Settings
	}
	if s, err := config.FromFlags(flags, getenv); err == nil {
		return s
	}
	return &config.Settings{}
}
