package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
	"github.com/cordon-ci/cordon/internal/xfail"
)

func (a *app) draftKnownFailures(*cli.Context) error {
	paths, err := a.operandsOrLastRun()
	if err != nil {
		return err
	}
	var draft xfail.Draft
	for _, path := range paths {
		run, inFull, err := saved.Run(path)
		if err == nil && !inFull {
			err = fmt.Errorf("%s: a JUnit report does not say which failures were GPU faults; name the run's JSON or its folder", path)
		}
		if err != nil {
			return result.Usage(err)
		}
		if n := run.Counts()[result.NotRun]; n > 0 {
			a.warn("%s: %d of its %d tests did not run, so the draft may lack failures", path, n, len(run.Tests))
		}
		if known := explain.ByKnownFailure(run); slices.ContainsFunc(known, func(m *explain.Marked) bool { return len(m.XFailed) > 0 }) {
			a.warn("%s: the draft leaves out the tests that were already marked xfail, so keep your existing list too", path)
		}
		draft.Add(run)
	}
	for _, why := range draft.LeftOut {
		a.warn("%s", why)
	}
	if draft.Len()+len(draft.LeftOut) == 0 {
		a.warn("there is no failure to mark")
	}
	return draft.Write(a.stdout, time.Now())
}
