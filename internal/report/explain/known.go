package explain

import (
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Marked is the tests that one override expects to fail.
type Marked struct {
	result.KnownFailure
	XFailed []*result.Result // those whose failure it excused
	Passed  []*result.Result
	Failed  []*result.Result // those that fail the run all the same
}

// ByKnownFailure groups the tests that ran by the xfail that they have.
func ByKnownFailure(run *result.Run) (all []*Marked) {
	index := map[result.KnownFailure]*Marked{}
	for i := range run.Tests {
		r := &run.Tests[i]
		if r.XFail == nil || r.Status == result.Skipped || r.Status == result.NotRun {
			continue
		}
		m := index[*r.XFail]
		if m == nil {
			m = &Marked{KnownFailure: *r.XFail}
			index[*r.XFail], all = m, append(all, m)
		}
		switch {
		case r.Status == result.XFailed:
			m.XFailed = append(m.XFailed, r)
		case run.Fails(r.Status):
			m.Failed = append(m.Failed, r)
		default:
			m.Passed = append(m.Passed, r)
		}
	}
	return all
}

// Tally says how the tests ended, and whether someone should look at that.
func (m *Marked) Tally() (tally string, attention bool) {
	var parts []string
	add := func(tests []*result.Result, how string) {
		if len(tests) > 0 {
			parts = append(parts, Count(len(tests), "test")+" "+how)
		}
	}
	add(m.XFailed, "xfailed")
	add(m.Passed, "passed")
	add(m.Failed, "failed unexcused")
	return strings.Join(parts, ", "), m.Expired || len(m.Passed)+len(m.Failed) > 0
}

// Reference says where to read more of a known failure, and how long it holds.
func Reference(k *result.KnownFailure) string {
	var parts []string
	if k.Link != "" {
		parts = append(parts, k.Link)
	}
	switch {
	case k.Expired:
		parts = append(parts, "expired on "+k.Expires)
	case k.Expires != "":
		parts = append(parts, "until "+k.Expires)
	}
	return Name(strings.Join(append(parts, k.Where), " | "))
}

// KnownFailure is a line that tells of a test's xfail, or "" if it has none.
func KnownFailure(r *result.Result) string {
	if r.XFail == nil {
		return ""
	}
	return "marked xfail: " + FirstLine(r.XFail.Reason) + " | " + Reference(r.XFail)
}
