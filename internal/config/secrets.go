package config

import (
	"maps"
	"slices"

	"github.com/cordon-ci/cordon/internal/secret"
)

// FindSecrets sets r.Secrets from cordon's environment, the test programs' arguments,
// and the variables and commands in the config.
func (r *Resolved) FindSecrets(environ, args []string) {
	s := secret.New(environ, r.Mask)
	s.Add(args...)
	for _, name := range r.SuiteNames() {
		suite := r.Suites[name]
		for _, words := range [][]string{suite.Env.Pairs(environ), suite.Command, suite.List, suite.Run, suite.Args, suite.Wrap, suite.Launcher, {suite.Build}} {
			s.Add(words...)
		}
		for _, variable := range slices.Sorted(maps.Keys(suite.Matrix)) {
			for _, value := range suite.Matrix[variable] {
				s.Add(variable + "=" + value)
			}
		}
	}
	for _, o := range r.Overrides {
		s.Add(o.Env.Pairs(environ)...)
		s.Add(o.Args...)
	}
	s.Add(r.Preset.Env...)
	s.Add(r.Cluster.Options...)
	r.Secrets = s
}
