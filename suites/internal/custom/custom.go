// Package custom is the adapter for any runner: the user gives one command that
// prints its cases, and one that runs a case.
package custom

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes such runners. None is ever detected.
var Framework = &framework.Framework{
	Kind:   "custom",
	Traits: framework.Traits{Opaque: true},
	Open:   func(s framework.Suite) (framework.Adapter, error) { return &runner{s}, nil },
}

// The placeholders for a case's name: as it is, and escaped for a regular expression.
const (
	asText   = "{case}"
	asRegexp = "{case-regex}"
)

// Variables names, for each placeholder, the environment variable that has the same text.
var Variables = map[string]string{asText: "CORDON_CASE", asRegexp: "CORDON_CASE_REGEX"}

// runner is a suite whose Paths are the command that runs a case.
type runner struct{ framework.Suite }

func (r *runner) List(exec framework.Exec) (framework.Listing, error) {
	// Only standard output has names. On several ranks, all of them add to the file.
	file := filepath.Join(r.Scratch, "cases")
	exit, output, err := exec(isolate.Command{
		Args: slices.Concat([]string{"/bin/sh", "-c", `exec "$@" >>"$0"`, file}, r.Lister), Env: r.Env, Dir: r.Dir,
	})
	var cases []framework.Case
	if err == nil && exit.OK() {
		cases, err = r.readCases(file)
	}
	if err != nil || !exit.OK() {
		cases = []framework.Case{framework.Unlisted(r.Name, exit, output, err)}
	}
	l, err := framework.Choose(r.Suite, cases)
	l.Files = framework.ProgramsIn(r.Dir, slices.Concat(r.Lister, r.Paths))
	return l, err
}

func (r *runner) readCases(file string) (cases []framework.Case, err error) {
	data, err := framework.ReadBounded("the list of cases", file, framework.MaxListing)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		name := strings.TrimSpace(line)
		if strings.ContainsAny(name, "\x00\r") {
			return nil, errors.New("a name holds a NUL or a lone carriage return; print one name on each line, as UTF-8")
		}
		if name != "" {
			cases = append(cases, framework.Case{Name: name, Program: r})
		}
	}
	return framework.Distinct(cases), nil
}

func (r *runner) Command(l framework.Launch) (isolate.Command, error) {
	name := l.Cases[0].Name
	escaped := regexp.QuoteMeta(name)
	c := isolate.Command{Env: slices.Concat(l.Env, []string{Variables[asText] + "=" + name, Variables[asRegexp] + "=" + escaped}), Dir: r.Dir}
	for _, word := range r.Paths {
		c.Args = append(c.Args, strings.NewReplacer(asText, name, asRegexp, escaped).Replace(word))
	}
	c.Args = slices.Concat(c.Args, r.Args, l.Args)
	return c, nil
}

// outcomes are the statuses that a runner's output may give to a case that exits
// with 0. The first whose pattern matches holds, since a runner may well print
// its usual "OK" after a skip.
var outcomes = []result.Status{result.Skipped, result.XFailed, result.Passed}

func (r *runner) Judge(l framework.Launch, p framework.ProcessResult) []framework.Outcome {
	if !p.Exit.OK() {
		return []framework.Outcome{framework.ByExit(p.Exit)}
	}
	for _, status := range outcomes {
		pattern, given := r.Outcomes[string(status)]
		if !given {
			continue
		}
		if re, err := compile(pattern, l.Cases[0].Name); err == nil && re.MatchString(p.Output) {
			o := framework.Outcome{Status: status}
			if status != result.Passed {
				o = framework.NewOutcome(status, "%s", re.FindString(p.Output))
			}
			return []framework.Outcome{o}
		}
	}
	if pattern, given := r.Outcomes[string(result.Passed)]; given {
		return []framework.Outcome{framework.NewOutcome(result.Error, "it exited with 0, but may not have run: its output does not match %q", pattern)}
	}
	return []framework.Outcome{{Status: result.Passed}}
}

func compile(pattern, name string) (*regexp.Regexp, error) {
	escaped := regexp.QuoteMeta(name)
	return regexp.Compile("(?m)" + strings.NewReplacer(asText, escaped, asRegexp, escaped).Replace(pattern))
}

// CheckOutcomes returns an error if a suite's Outcomes can't be used.
func CheckOutcomes(patterns map[string]string) error {
	for _, status := range slices.Sorted(maps.Keys(patterns)) {
		if !slices.Contains(outcomes, result.Status(status)) {
			return fmt.Errorf("outcomes: %q is none of %s; any exit code but 0 is a failure", status, outcomes)
		}
		if re, err := compile(patterns[status], "case"); err != nil || re.MatchString("") {
			return fmt.Errorf("outcomes: %s: %w", status, cmp.Or(err, errors.New("it would match even if nothing is printed")))
		}
	}
	return nil
}
