package worker

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cordon-ci/cordon/suites"
)

// recordedEndFailure returns what the framework saw fail outside the tests of a
// shared process, or "".
func recordedEndFailure(recorded []suites.Outcome) (message string) {
	for _, o := range recorded {
		message = cmp.Or(message, o.EndFailure)
	}
	return message
}

// badEnd describes how a shared process went wrong after all its tests were
// recorded. It returns "" if it did not, or if a test's failure may explain that.
func (p *process) badEnd(lead suites.ProcessResult, recorded []suites.Outcome) string {
	if slices.ContainsFunc(recorded, isUnfinished) {
		return ""
	}
	switch launcher, launcherFailed := p.launcherFailure(); {
	case errors.Is(p.cause, errTimeout):
		return p.onRanks(p.unfinished(), "after its last test, the process "+p.timeoutMessage)
	case p.cause != nil:
		return ""
	case launcherFailed:
		return launcher.Message
	case lead.Exit.OK():
		return ""
	case lead.Exit.Signal == 0 && slices.ContainsFunc(recorded, isRed):
		return ""
	}
	return p.onRanks([]int{p.byBlame()[0].number}, "after its last test, the process ended with "+lead.Exit.String())
}

func isUnfinished(o suites.Outcome) bool { return !o.Finished }
