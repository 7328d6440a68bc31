// Package doctest is the adapter for programs of doctest.
package doctest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes doctest, which reads no environment variable.
var Framework = &framework.Framework{
	Kind:   "doctest",
	Traits: framework.Traits{Compiled: true},
	Open:   open,
	Library: &framework.Library{
		Fingerprints: []framework.Fingerprint{
			{Section: ".dynstr", Text: "_ZN7doctest6detail7regTest"},
			{Section: ".dynstr", Text: "_ZN7doctest7Context3runEv"},
			{Section: ".rodata", Text: "doctest version is \""},
		},
		Select:     selectCases,
		New:        newProgram,
		Reports:    func(s framework.Suite) []string { return parseArgs(s.Args).reports },
		FilterEcho: regexp.MustCompile(`^$`), // it prints nothing of its filters
	},
}

// program is one doctest program.
type program struct {
	framework.Suite
	listed []framework.Case
}

func open(s framework.Suite) (framework.Adapter, error) {
	a := parseArgs(s.Args)
	if a.obstacle != "" {
		return nil, fmt.Errorf("%w: with %s, doctest can't run and judge the cases of %s one by one", framework.ErrUsage, a.obstacle, s.Name)
	}
	s.Args = a.words()
	return newProgram(s, 0, nil), nil
}

func newProgram(s framework.Suite, _ int, listed []framework.Case) framework.Executable {
	return &program{Suite: s, listed: listed}
}

// command has doctest write its XML to a file. All its reporters share one
// stream, so nothing of its own reaches the console.
func (p *program) command(env []string, file string, flags ...string) isolate.Command {
	// These are spelled out to undo any defaults that the program's main sets.
	always := []string{
		"--dt-reporters=xml", "--dt-out=" + file, "--dt-order-by=file", "--dt-quiet=false",
		"--dt-no-path-filenames=false", "--dt-no-line-numbers=false",
	}
	return isolate.Command{Args: slices.Concat(p.Paths, parseArgs(p.Args).options, always, flags), Env: env, Dir: p.Dir}
}

func (p *program) Command(l framework.Launch) (isolate.Command, error) {
	var wanted []*test
	for _, c := range l.Cases {
		wanted = append(wanted, p.testsOf(c)...)
	}
	flags := append(selecting(wanted, parseArgs(p.Args)), "--dt-duration=true", "--dt-no-skipped-summary=true")
	return p.command(l.Env, filepath.Join(l.Scratch, recordFile), slices.Concat(parseArgs(l.Args).options, flags)...), nil
}

// testsOf returns the tests that a case stands for. One that is known only by
// its name, as a build system's entry is, stands for all that have that name.
func (p *program) testsOf(c framework.Case) (tests []*test) {
	if t, ok := c.Handle.(*test); ok {
		return []*test{t}
	}
	for _, listed := range p.listed {
		if t := listed.Handle.(*test); t.Name == c.Name {
			tests = append(tests, t)
		}
	}
	if tests == nil {
		return []*test{{identity: identity{Name: c.Name}}}
	}
	return tests
}
