package doctest

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

func readRecord(l framework.Launch) (record, error) {
	data, err := framework.ReadBounded("doctest's record", filepath.Join(l.Scratch, recordFile), framework.MaxRecord)
	return parseRecord(data), err
}

func (p *program) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	rec, err := readRecord(l)
	if errors.Is(err, framework.ErrTooLarge) {
		return framework.Unread(l, r.Exit, err)
	}
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, c := range l.Cases {
		recorded, started := rec.wordOn(p.testsOf(c))
		if recorded != nil && recorded.Status == result.Crashed && r.Exit.Signal != 0 {
			outcomes[i] = framework.NewOutcome(result.Crashed, "killed by %s\n%s", r.Exit, recorded.Message)
			continue
		}
		outcomes[i] = framework.Reconcile("doctest", recorded, started, r.Exit)
		if started && recorded == nil {
			outcomes[i].Failing = rec.runs[len(rec.runs)-1].failing()
		}
	}
	return outcomes
}

// failing returns the failures of a test that has not ended, if it is sure to fail.
// A failed CHECK may be one of its expected_failures, which only its end tells of.
func (r *run) failing() string {
	if !r.aborted || r.opening["may_fail"] != "" || r.opening["should_fail"] != "" {
		return ""
	}
	return framework.NewOutcome(result.Failed, "%s", strings.Join(r.failures, "\n")).Message
}

// wordOn returns the worst outcome of the tests that one case stands for, or nil
// if one of them has none. It also reports whether any of them started.
func (rec record) wordOn(tests []*test) (worst *framework.Outcome, started bool) {
	for _, r := range rec.runs {
		if r.opening["skipped"] == "true" || !slices.ContainsFunc(tests, r.isOf) {
			continue
		}
		// doctest records even a request to stop as a crash, which is not the test's doing.
		if started = true; r.closing == nil || strings.HasPrefix(r.crash, "SIGTERM") {
			return nil, true
		}
		if o := rec.outcome(r); worst == nil || !worst.Status.Red() || o.Status == result.Crashed {
			worst = &o
		}
	}
	// The condition of doctest::skip may hold now, though it did not for the listing.
	if !started && tests[0].all != nil && rec.totals["successes"] == "0" && rec.totals["failures"] == "0" {
		return &framework.Outcome{Status: result.Skipped, Message: skipMessage}, false
	}
	return worst, started
}

// isOf goes by the name alone where the listing has no more, as in old versions.
func (r *run) isOf(t *test) bool { return r.identity == t.identity || t.File == "" && r.Name == t.Name }

// Captured returns the text that doctest would have printed for the tests, and
// whether any of them failed.
func (p *program) Captured(l framework.Launch) (printed string, failed bool) {
	rec, err := readRecord(l)
	var lines []string
	for _, r := range rec.runs {
		lines = slices.Concat(lines, r.messages, r.failures)
		failed = failed || r.closing != nil && rec.outcome(r).Status.Red()
	}
	return strings.Join(lines, "\n"), failed || errors.Is(err, framework.ErrTooLarge)
}
