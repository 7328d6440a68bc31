package ctest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// rules are how an entry's properties change its verdict.
type rules struct {
	pass, fail, skip []rule
	skipCode         *int
	willFail         bool
}

// rule is one regular expression of a property.
type rule struct {
	property, pattern string
	compiled          *regexp.Regexp
}

func (r rule) String() string { return fmt.Sprintf("%s %q", r.property, r.pattern) }

func newRules(p properties) (rules, error) {
	var errs []error
	compile := func(property string, patterns []string) (list []rule) {
		for _, pattern := range patterns {
			r := rule{property: property, pattern: pattern}
			var err error
			if r.compiled, err = filter.CMakeRegexp(pattern); err != nil {
				errs = append(errs, fmt.Errorf("%s is not a regular expression that CMake takes", r))
			}
			list = append(list, r)
		}
		return list
	}
	r := rules{
		pass: compile("PASS_REGULAR_EXPRESSION", p.Pass), fail: compile("FAIL_REGULAR_EXPRESSION", p.Fail),
		skip: compile("SKIP_REGULAR_EXPRESSION", p.Skip), skipCode: p.SkipCode, willFail: p.WillFail,
	}
	return r, errors.Join(errs...)
}

// match returns the first of the rules that the output matches, or nil.
func match(list []rule, r framework.ProcessResult) *rule {
	if len(list) == 0 {
		return nil
	}
	// ctest gathers output by lines, and ends each with a newline alone.
	output := strings.ReplaceAll(r.Output, "\r\n", "\n")
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	if r.Cut {
		output = clip.Mark.ReplaceAllString(output, "\x00")
	}
	if i := slices.IndexFunc(list, func(r rule) bool { return r.compiled.MatchString(output) }); i >= 0 {
		return &list[i]
	}
	return nil
}

// skips says why the rules skip a process, or "". Nothing excuses a signal.
func (rs rules) skips(r framework.ProcessResult) string {
	if r.Exit.Signal != 0 {
		return ""
	}
	if rs.skipCode != nil && *rs.skipCode == r.Exit.Code {
		return fmt.Sprintf("%s is its SKIP_RETURN_CODE", r.Exit)
	}
	if rule := match(rs.skip, r); rule != nil {
		return fmt.Sprintf("its output matches %s", rule)
	}
	return ""
}

// whole judges an entry as ctest does, given the outcome by its exit alone.
func (rs rules) whole(plain framework.Outcome, r framework.ProcessResult) framework.Outcome {
	if why := rs.skips(r); why != "" {
		return framework.NewOutcome(result.Skipped, "%s", why)
	}
	if r.Exit.Signal != 0 {
		return plain
	}
	o, unseen := plain, []rule(nil) // unseen could still turn o around
	switch failing := match(rs.fail, r); {
	case failing != nil:
		o = framework.NewOutcome(result.Failed, "its output matches %s", failing)
	case len(rs.pass) > 0 && match(rs.pass, r) == nil:
		o, unseen = framework.NewOutcome(result.Failed, "its output does not match %s (%s)", rs.pass[0], r.Exit), rs.pass
	case len(rs.pass) > 0 || r.Exit.OK():
		o, unseen = framework.Outcome{Status: result.Passed}, rs.fail
	}
	switch {
	case r.Cut && len(unseen) > 0:
		return undecided(unseen[0])
	case rs.willFail && o.Status.Red():
		o = framework.Outcome{Status: result.Passed}
	case rs.willFail:
		o = framework.NewOutcome(result.Failed, "it is marked WILL_FAIL, and did not fail")
	case o.Status.Red() && plain.Status == result.Crashed:
		o = plain // a wrapper hid the signal from the rules
	}
	// No record shows that it ran, so only its output could tell a pass from a skip.
	if r.Cut && len(rs.skip) > 0 && o.Status == result.Passed {
		return undecided(rs.skip[0])
	}
	return o
}

// recorded applies the rules to a framework's word on one case. It keeps the
// framework's reason where they agree.
func (rs rules) recorded(o framework.Outcome, r framework.ProcessResult) framework.Outcome {
	ruled := o
	switch why, failing := rs.skips(r), match(rs.fail, r); {
	case why != "" && o.Status != result.Skipped:
		ruled = framework.NewOutcome(result.Skipped, "%s", why)
	case why != "", o.Status.Red(), o.Status == result.NotRun:
	case failing != nil:
		ruled = framework.NewOutcome(result.Failed, "its output matches %s", failing)
	case r.Cut && len(rs.fail) > 0:
		ruled = undecided(rs.fail[0])
	}
	o.Status, o.Message = ruled.Status, ruled.Message
	return o
}

func undecided(r rule) framework.Outcome {
	return framework.NewOutcome(result.Error, "its output was too long to keep, and %s may match the part that was cut; make it print less", r)
}

// restate reports whether the rules look only for the framework's own banners,
// as those of Kokkos and of gtest_discover_tests do.
func (rs rules) restate(library *framework.Library) bool {
	only := func(list []rule, banner string) bool {
		return !slices.ContainsFunc(list, func(r rule) bool {
			literal, complete := r.compiled.LiteralPrefix()
			return !complete || strings.Trim(literal, "[]") != strings.Trim(banner, "[]")
		})
	}
	return rs.skipCode == nil && only(rs.fail, library.FailedBanner) && only(rs.skip, library.SkippedBanner)
}

// forbidDisabled reports whether the rules would fail a run of all these cases for
// what it prints of the disabled ones.
func (rs rules) forbidDisabled(library *framework.Library, cases []framework.Case) bool {
	var disabled []string
	for _, c := range cases {
		if c.Settled != nil {
			disabled = append(disabled, c.Name)
		}
	}
	if len(disabled) == 0 || library.SaysOfDisabled == nil {
		return false
	}
	return match(rs.fail, framework.ProcessResult{Output: library.SaysOfDisabled(disabled)}) != nil
}
