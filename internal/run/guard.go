package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
)

// The guard is on wherever it can work, unless the user has opted out. Where it can't,
// the run goes on without it and says so, unless --guard insists on it.

// wantsGuard reports whether any test is to be guarded, if it can be. Under a tool there is no need.
func (s *session) wantsGuard() bool {
	someTest := slices.ContainsFunc(s.Config.Overrides, func(o config.Override) bool { return o.Guard != nil && *o.Guard })
	return len(s.Config.Tools) == 0 && (!s.Config.NoGuard || someTest)
}

// guards reports whether the run has the guard, as far as is known yet.
func (s *session) guards() bool { return s.wantsGuard() && s.executor.HasGPUs && s.noGuard == "" }

// stepAside takes the guard off the run if err says that it can't work, and the user
// did not insist. It returns the error that remains.
func (s *session) stepAside(err error) error {
	cannot, ok := errors.AsType[*check.CannotWork](err)
	switch {
	case !ok:
		return err
	case s.Config.Guard:
		return fmt.Errorf("--guard insists on the guard, but %w", err)
	}
	s.noGuard = cannot.Reason
	return nil
}

// exempt takes the guard off a test that can't have it.
func (s *session) exempt(t *plan.Test) {
	t.Guarded = t.Guarded && s.guards() && !t.GPU.None && !t.ExpectFault
}

// guardNote says in the run's header what keeps the guard from its work, or "".
func (s *session) guardNote() string {
	switch {
	case s.Config.Guard && len(s.Config.Tools) > 0:
		return "the guard is off, since the tests run under a tool"
	case s.noGuard != "":
		return "the guard is off, since " + s.noGuard
	case s.guards() && s.executor.Checkers.ToolFor(check.NamesFaults) == "":
		return "no sanitizer was found, so the guard can name a faulty kernel, but not its line"
	}
	return ""
}

// markUnguarded says of a test that ran without the guard that it did, if others had it.
func (s *session) markUnguarded(r *result.Result) {
	if r.Guard == "" && r.Status.Ran() && (s.guards() || s.Config.Guard) {
		r.Guard = result.GuardOff
	}
}
