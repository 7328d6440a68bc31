// Package command is the adapter for a plain program: one test, named as its
// suite, that keeps no record but its exit.
package command

import (
	"slices"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes plain programs. None is ever detected.
var Framework = &framework.Framework{
	Kind:   "command",
	Traits: framework.Traits{Opaque: true},
	Open:   func(s framework.Suite) (framework.Adapter, error) { return New(s), nil },
}

type command struct{ framework.Suite }

// New returns the test that runs the suite's Paths and Args as one command.
func New(s framework.Suite) framework.Executable { return &command{s} }

func (c *command) List(framework.Exec) (framework.Listing, error) {
	l, err := framework.Choose(c.Suite, []framework.Case{{Name: c.Name, Program: c}})
	l.Files = framework.ProgramsIn(c.Dir, c.Paths)
	return l, err
}

func (c *command) Command(l framework.Launch) (isolate.Command, error) {
	return isolate.Command{Args: slices.Concat(c.Paths, c.Args, l.Args), Env: l.Env, Dir: c.Dir}, nil
}

func (c *command) Judge(_ framework.Launch, r framework.ProcessResult) []framework.Outcome {
	return []framework.Outcome{framework.ByExit(r.Exit)}
}
