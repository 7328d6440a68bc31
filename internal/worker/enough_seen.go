package worker

import (
	"errors"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

// A sanitizer goes through every bad thread of a kernel, even when it prints no more.
// That can take minutes, so a process is ended once it has nothing more to tell.

var errFoundBug = errors.New("it was ended there, since the rest could take minutes")

// peekPeriod is short beside the start of a process under a sanitizer.
const peekPeriod = 250 * time.Millisecond

// endAtBug ends the process when it has a finding that fails it, if its tool can print no
// more, or was there only to look for that.
func (s *supervisor) endAtBug(x *Executor, ws watches) {
	const restPerPeek = 10 // a long report takes a while to read
	for wait := peekPeriod; pause(s.ctx, wait) == nil; {
		began := time.Now()
		findings, full := ws.peek()
		s.mu.Lock()
		j := s.job
		s.mu.Unlock()
		findings = x.Excuse(findings, j.Tests...)
		if slices.ContainsFunc(result.Open(findings), func(f result.Finding) bool { return j.settledBy(f, full) }) {
			s.mu.Lock()
			s.sighted = findings
			s.mu.Unlock()
			s.cancel(errFoundBug)
		}
		wait = max(peekPeriod, restPerPeek*time.Since(began))
	}
}

// settledBy reports whether the job has nothing more to tell after this finding.
func (j Job) settledBy(f result.Finding, reportIsFull bool) bool {
	switch {
	case f.IsRefusedCall() || f.Advisory: // what the test does next decides on these
		return false
	case j.Purpose == result.Diagnose:
		return f.Fatal || reportIsFull
	}
	return reportIsFull || !j.HasOwnTool()
}

// peek returns what the watches have found so far, and whether one can report no more.
func (ws watches) peek() (findings []result.Finding, full bool) {
	for _, w := range ws {
		if live, ok := w.Watch.(check.LiveWatch); ok {
			found, isFull := live.Peek()
			findings, full = append(findings, found...), full || isFull
		}
	}
	return findings, full
}

// keepSighted drops what an attempt has only because its tool was ended in the middle of a report.
func (p *process) keepSighted(a *result.Attempt) {
	a.Unchecked, a.Signs = "", a.Signs.Without(result.Overflow)
	a.Findings = slices.DeleteFunc(a.Findings, func(f result.Finding) bool {
		return !slices.ContainsFunc(p.sighted, func(whole result.Finding) bool {
			return whole.Key() == f.Key() && slices.Equal(whole.Host, f.Host) // a report ends with its host stack
		})
	})
	if len(a.Findings) == 0 {
		a.Findings = p.sighted
	}
}
