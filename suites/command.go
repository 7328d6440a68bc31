package suites

import (
	"slices"

	"github.com/cordon-ci/cordon/isolate"
)

// command is a plain program: one test, named as its suite, that keeps no
// record but its exit.
type command struct{ Suite }

func openCommand(s Suite) (Adapter, error) { return &command{s}, nil }

func (c *command) List(Exec) (Listing, error) {
	return c.choose([]Case{{Name: c.Name, Program: c}})
}

func (c *command) Command(l Launch) (isolate.Command, error) {
	return isolate.Command{Args: slices.Concat(c.Paths, c.Args), Env: l.Env, Dir: c.Dir}, nil
}

func (c *command) Judge(_ Launch, r ProcessResult) []Outcome {
	return []Outcome{byExit(r.Exit)}
}
