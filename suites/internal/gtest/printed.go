package gtest

import (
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
