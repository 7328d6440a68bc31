package gtest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// printedFailures returns, by the name of its test, the first failure that gtest
// printed. It writes its record only after the last test, which a rank that waits
// for the others in a tear-down never gets to. First is the test that runs first.
func printedFailures(output, first string) map[string]string {
	failures, test := map[string]string{}, first
	for output != "" {
		var line string
		line, output, _ = strings.Cut(output, "\n")
		if where, failed := strings.CutSuffix(line, ": Failure"); failed && failures[test] == "" {
			what, _, _ := strings.Cut(output, "\n[")
			what, _, _ = strings.Cut(what, "\n\n")
			failures[test] = framework.NewOutcome(result.Failed, "%s", describeFailures([]string{where + "\n" + what})).Message
		} else if _, name, started := strings.Cut(line, "[ RUN      ] "); started {
			test = name
		}
	}
	return failures
}

const suiteFailed = ": SetUpTestSuite or TearDownTestSuite\n"

var (
	suiteSummary = regexp.MustCompile(`\[  FAILED  \] (\S+)` + suiteFailed)
	testOutput   = regexp.MustCompile(`(?s)\[ RUN      \] .*?\[ +(?:OK|FAILED|SKIPPED) +\]`)
	firstFailure = regexp.MustCompile(`(?s)([^\n]+): Failure\n(.*?)\n\[`)
)

// printedSuiteFailures returns, by the name of its suite, each failure of a
// SetUpTestSuite or TearDownTestSuite. Some releases leave those out of the record.
func printedSuiteFailures(output string) map[string]string {
	if !strings.Contains(output, suiteFailed) {
		return nil
	}
	failures, outsideTests := map[string]string{}, testOutput.ReplaceAllString(output, "[")
	for _, summary := range suiteSummary.FindAllStringSubmatch(output, -1) {
		suite := summary[1]
		failures[suite] = "unknown file\nin the suite " + suite
		_, section, _ := strings.Cut(outsideTests, " from "+suite+"\n")
		if m := firstFailure.FindStringSubmatch(cmp.Or(section, outsideTests)); m != nil {
			failures[suite] = m[1] + "\n" + m[2]
		}
	}
	return failures
}

// saysOfDisabled has a line for each case, as gtest does from 1.12, and their count.
func saysOfDisabled(names []string) string {
	const banner = "[ DISABLED ] "
	noun := "TESTS"
	if len(names) == 1 {
		noun = "TEST"
	}
	return fmt.Sprintf("%s%s\n  YOU HAVE %d DISABLED %s\n\n", banner, strings.Join(names, "\n"+banner), len(names), noun)
}
