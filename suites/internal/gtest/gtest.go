// Package gtest is the adapter for GoogleTest programs.
package gtest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes GoogleTest.
var Framework = &framework.Framework{
	Kind:      "gtest",
	Traits:    framework.Traits{Compiled: true, JUnitName: framework.SplitAtLastDot},
	Open:      func(s framework.Suite) (framework.Adapter, error) { return newProgram(s, 0, nil), nil },
	Variables: variables,
	Library: &framework.Library{
		Fingerprints: []framework.Fingerprint{
			{Section: ".dynstr", Text: "_ZN7testing8internal23MakeAndRegisterTestInfo"},
			{Section: ".rodata", Text: "This program contains tests written using Google Test"},
		},
		Select:         selectCases,
		New:            newProgram,
		Reports:        reports,
		FilterEcho:     regexp.MustCompile(`(?m)^Note: Google Test filter = .*\n`),
		FailedBanner:   "[  FAILED  ]",
		SkippedBanner:  "[  SKIPPED ]",
		SaysOfDisabled: saysOfDisabled,
	},
}

// program is one GoogleTest program.
type program struct {
	framework.Suite
	listed []framework.Case // all its tests
}

func newProgram(s framework.Suite, _ int, listed []framework.Case) framework.Executable {
	return (&program{Suite: s, listed: listed}).executable()
}

// executable returns p, as a Batcher only if its batches can be followed. They
// can't if each test comes round again, or if a file of flags may say anything.
func (p *program) executable() framework.Executable {
	_, repeats := setting(p.Suite, "repeat")
	_, flagFile := setting(p.Suite, "flagfile")
	if repeats || flagFile {
		return struct{ framework.Executable }{p}
	}
	return p
}

// command puts our flags last, where they win over the user's. The user's own
// --gtest_filter has already narrowed the listing.
func (p *program) command(env []string, flags ...string) isolate.Command {
	return isolate.Command{Args: slices.Concat(p.Paths, p.Args, flags, []string{"--gtest_color=no"}), Env: env, Dir: p.Dir}
}

// maxArgument is half of the kernel's limit on one argument.
const maxArgument = 64 << 10

func (p *program) Command(l framework.Launch) (isolate.Command, error) {
	flag := "--gtest_filter=" + p.filter(l.Cases)
	if len(flag) > maxArgument {
		file := filepath.Join(l.Scratch, "flags")
		if err := os.WriteFile(file, []byte(flag+"\n"), 0o600); err != nil {
			return isolate.Command{}, err
		}
		flag = "--gtest_flagfile=" + file
	}
	env := append(slices.Clone(l.Env), "TEST_PREMATURE_EXIT_FILE="+filepath.Join(l.Scratch, runningFile))
	flags := []string{flag, "--gtest_output=xml:" + filepath.Join(l.Scratch, recordFile)}
	if l.Shared() {
		// A batch is followed by the line that starts each test, in the listed order.
		env, flags = framework.Without(env, "GTEST_BRIEF"), append(flags, "--gtest_shuffle=0")
		env = append(env, framework.Boundaries("[ RUN      ] ", "[----------] "))
		if _, given := flagValue(p.Suite, "brief"); given { // which releases before 1.11 would refuse
			flags = append(flags, "--gtest_brief=0")
		}
	}
	if failsFast(l) {
		env = append(env, "GTEST_FAIL_FAST=1") // releases before 1.11 ignore it, and would refuse the flag
	}
	return p.command(env, slices.Concat(l.Args, flags)...), nil
}

// failsFast reports whether gtest is to stop at a failure. It can't count to more than one.
func failsFast(l framework.Launch) bool { return l.MaxFail == 1 }

// patternFor stands in for the separators, which a filter can't escape.
var patternFor = strings.NewReplacer(":", "?", "-", "?", "*", "?").Replace

// matches applies a patternFor as gtest does: each "?" is any one byte.
func matches(pattern, name string) bool {
	if len(pattern) != len(name) {
		return false
	}
	for i := range len(pattern) {
		if pattern[i] != '?' && pattern[i] != name[i] {
			return false
		}
	}
	return true
}

// filter selects the cases, less the other tests that their wildcards match.
func (p *program) filter(cases []framework.Case) string {
	var wanted, unwanted []string
	for _, c := range cases {
		pattern := patternFor(c.Name)
		wanted = append(wanted, pattern)
		if !strings.Contains(pattern, "?") {
			continue
		}
		for _, listed := range p.listed {
			name := listed.Name
			if !matches(pattern, name) {
				continue
			}
			other := patternFor(name)
			if !slices.ContainsFunc(cases, func(c framework.Case) bool { return matches(other, c.Name) }) {
				unwanted = append(unwanted, other)
			}
		}
	}
	if len(unwanted) == 0 {
		return strings.Join(wanted, ":")
	}
	return strings.Join(wanted, ":") + "-" + strings.Join(unwanted, ":")
}

// Group returns the case's test suite, with its dot.
func (p *program) Group(c framework.Case) string { return strings.SplitAfterN(c.Name, ".", 2)[0] }

var progressLine = regexp.MustCompile(`\[ (RUN     | FAILED ) \] (.+?)(?:, where .*| \(\d+ ms\))?$`)

func (p *program) Progress(line string) (name string, failed, ok bool) {
	m := progressLine.FindStringSubmatch(line)
	if m == nil {
		return "", false, false
	}
	return m[2], m[1] == " FAILED ", true
}
