// Package catch2 is the adapter for programs of Catch2, versions 2 and 3.
package catch2

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes Catch2.
var Framework = &framework.Framework{
	Kind:   "catch2",
	Traits: framework.Traits{Compiled: true},
	Open: func(s framework.Suite) (framework.Adapter, error) {
		found, _ := framework.Match(s.Paths[0], fingerprints)
		return newProgram(s, found.Major, nil), nil
	},
	Library: &framework.Library{
		Fingerprints:  fingerprints,
		Select:        selectCases,
		New:           newProgram,
		Reports:       func(s framework.Suite) []string { return parseArgs(s.Args).reports },
		FilterEcho:    regexp.MustCompile(`(?m)^Filters: ".*\n`),
		SkippedBanner: "SKIPPED:",
	},
}

var fingerprints = []framework.Fingerprint{
	{Major: 3, Section: ".dynstr", Text: "_ZN5Catch7AutoRegC1ENS_6Detail10unique_ptr"},
	{Major: 2, Section: ".dynstr", Text: "_ZN5Catch7AutoRegC1EPNS_12ITestInvoker"},
	// This heads its help. An optimiser may break up the names of flags.
	{Major: 3, Section: ".rodata", Text: "\nCatch2 v\x00"},
	{Major: 2, Section: ".rodata", Text: "\nCatch v\x00"},
}

// program is one Catch2 program. It is no Batcher: neither version says on the
// console which test has started.
type program struct {
	framework.Suite
	major  int              // 0 until it is known
	listed []framework.Case // all its tests
}

func newProgram(s framework.Suite, major int, listed []framework.Case) framework.Executable {
	return &program{Suite: s, major: major, listed: listed}
}

func (p *program) Command(l framework.Launch) (isolate.Command, error) {
	var specs []string
	for _, test := range l.Cases {
		specs = append(specs, p.spec(addressOf(test)))
	}
	record := filepath.Join(l.Scratch, recordFile)
	flags := []string{"--reporter", "xml", "--out", record, "--durations", "yes"}
	if p.major > 2 {
		// Without the last flag, a test that skips makes the exit code a failure.
		// Durations would be printed too, with names that a ctest rule might match.
		flags = []string{"--reporter", "console::colour-mode=none", "--reporter", "xml::out=" + record, "--allow-running-no-tests"}
	}
	args := slices.Concat(p.Paths, parseArgs(slices.Concat(p.Args, l.Args)).options, flags,
		[]string{"--order", "decl", strings.Join(specs, ",")})
	return isolate.Command{Args: args, Env: l.Env, Dir: p.Dir}, nil
}
