// Package boost is the adapter for programs of Boost.Test. It needs the --logger flag of Boost 1.62.
package boost

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes Boost.Test.
var Framework = &framework.Framework{
	Kind:      "boost",
	Traits:    framework.Traits{Compiled: true},
	Open:      open,
	Variables: variables,
	Library: &framework.Library{
		Fingerprints: []framework.Fingerprint{
			{Section: ".dynstr", Text: "_ZN5boost9unit_test14unit_test_main"},
			{Section: ".dynstr", Text: "_ZN5boost9unit_test9ut_detail24auto_test_unit_registrar"},
			{Section: ".rodata", Text: "Boost.Test framework internal error: "},
		},
		Select:        selectCases,
		New:           newProgram,
		Reports:       func(s framework.Suite) []string { return parseArgs(s.Args, nil).reports },
		CrashesOnExit: true,
		FilterEcho:    regexp.MustCompile(`(?m)^.*Test (case|suite) ".*" is skipped because disabled\n`),
	},
}

// program is one Boost.Test program.
type program struct {
	framework.Suite
	starts   map[string]string // the cases' names, by what is logged when each starts
	mayError map[string]bool   // the names of those that expect failures
}

func open(s framework.Suite) (framework.Adapter, error) {
	a := parseArgs(s.Args, s.Env)
	if a.obstacle != "" {
		return nil, fmt.Errorf("%w: with %s, Boost.Test can't run and judge the cases of %s one by one", framework.ErrUsage, a.obstacle, s.Name)
	}
	s.Args, s.Env = a.words(), withoutVariables(s.Env)
	return newProgram(s, 0, nil), nil
}

func newProgram(s framework.Suite, _ int, listed []framework.Case) framework.Executable {
	p := &program{Suite: s}
	p.follow(listed)
	return p
}

// command puts our flags before the "--" that begins the program's own. Boost.Test
// refuses most flags if they come twice, so the user's have lost those that are ours.
func (p *program) command(env []string, flags ...string) isolate.Command {
	a := parseArgs(p.Args, nil)
	return isolate.Command{Args: slices.Concat(p.Paths, flags, a.options, a.custom), Env: withoutVariables(env), Dir: p.Dir}
}

func (p *program) Command(l framework.Launch) (isolate.Command, error) {
	p = new(*p)
	p.Args = slices.Concat(p.Args, l.Args)
	level := cmp.Or(parseArgs(p.Args, l.Env).logLevel, "error")
	if l.Shared() && level != "all" && level != "success" {
		level = "test_suite" // which tells of each test's start
	}
	flags := []string{
		"--logger=HRF," + level + ",stdout", "--color_output=no",
		"--logger=XML,test_suite," + filepath.Join(l.Scratch, logFile),
		"--report_format=XML", "--report_level=detailed", "--report_sink=" + filepath.Join(l.Scratch, reportFile),
	}
	// Boost.Test has taken every character that a filter gives a meaning out of the names.
	for _, c := range l.Cases {
		flags = append(flags, "--run_test="+c.Name)
	}
	env := l.Env
	if l.Shared() {
		env = append(slices.Clone(env), framework.Boundaries(`): Entering test case "`, `): Entering test suite "`))
	}
	return p.command(env, flags...), nil
}

// Group returns the case's test suite, with its slash. A case outside any suite
// is a group of its own.
func (p *program) Group(c framework.Case) string {
	return cmp.Or(c.Name[:strings.LastIndex(c.Name, "/")+1], c.Name)
}

// follow prepares Progress for the cases.
func (p *program) follow(cases []framework.Case) {
	p.starts, p.mayError = map[string]string{}, map[string]bool{}
	for _, c := range cases {
		u := c.Handle.(*unit)
		start := fmt.Sprintf("%s(%d): %s", filepath.Base(u.file), u.line, u.name)
		if _, twice := p.starts[start]; twice {
			p.starts[start] = "" // one macro has made both, in different suites
		} else {
			p.starts[start] = c.Name
		}
		p.mayError[c.Name] = u.expectsFailures
	}
}

var (
	startLine = regexp.MustCompile(`([^/]*\(\d+\): )Entering test case "(.*)"$`)
	errorLine = regexp.MustCompile(`(.*?)\((\d+)\): (?:fatal )?error: in "(.*?)": (.*)`)
)

func (p *program) Progress(line string) (name string, failed, ok bool) {
	if m := startLine.FindStringSubmatch(line); m != nil {
		name = p.starts[m[1]+m[2]]
		return name, false, name != ""
	}
	if m := errorLine.FindStringSubmatch(line); m != nil && !p.mayError[m[3]] {
		return m[3], true, true
	}
	return "", false, false
}
