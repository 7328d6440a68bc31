package slurm

import (
	"os"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/explain"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
)

// shard is what the submitter knows of one shard, over all the tasks it takes.
type shard struct {
	index     int
	record    *journal.Record
	submitted int  // how often
	queued    bool // Slurm has a task for it, as far as we know
	over      bool // finished, or given up on
	// spent is how many of the journal's tries are known to have left work.
	spent int

	shown   map[string]bool
	held    []string // failures not yet shown, by id
	heldAt  time.Time
	running map[string]time.Time
}

// newShard takes in what an earlier run has done of it.
func newShard(index int, dir string) *shard {
	s := &shard{index: index, record: &journal.Record{Dir: dir}, shown: map[string]bool{}, running: map[string]time.Time{}}
	s.follow()
	for _, t := range s.record.Results {
		if t.Status != "" && t.Status != result.NotRun {
			s.shown[t.ID] = true
		}
	}
	// What --maxfail left is for a resumed run to do.
	if s.over = s.finished() && len(s.shown) == len(s.record.Results); s.signedOff() {
		s.spend()
	}
	return s
}

// follow returns the ids of the tests that have been judged since the last call.
func (s *shard) follow() []string {
	// A journal that can't be read is one that is not there yet. If it never
	// is, the shard is given up on.
	judged, _ := s.record.Follow()
	if !s.record.Planned() {
		s.record = &journal.Record{Dir: s.record.Dir} // the next task would begin it anew
	}
	return judged
}

// signedOff reports whether the journal ends in a sign-off that is not spent.
func (s *shard) signedOff() bool { return s.record.SignedOff && s.record.Resumes >= s.spent }

func (s *shard) spend() { s.spent = s.record.Resumes + 1 }

// writing reports whether a task has begun the journal and has more to add.
func (s *shard) writing() bool { return s.queued && s.record.Planned() && !s.record.SignedOff }

func (s *shard) finished() bool { return s.signedOff() && !s.record.Stopped() }

// news returns the verdicts that are ready to be shown. A failure waits until
// it is clear that its task will not take it back.
func (s *shard) news() (verdicts []result.Result) {
	show := func(id string) {
		if t := s.record.Result(id); t.Status != "" && t.Status != result.NotRun && !s.shown[id] {
			s.shown[id], verdicts = true, append(verdicts, *t)
		}
	}
	var failures []string
	for _, id := range s.follow() {
		if s.record.Result(id).Status.Red() {
			failures = append(failures, id)
		} else {
			show(id)
		}
	}
	if len(s.held) == 0 {
		s.heldAt = time.Now()
	}
	s.held = append(s.held, failures...)
	ready := 0
	if s.signedOff() || !s.queued {
		ready = len(s.held)
	} else if !s.record.Stopped() && !s.record.Ended && time.Since(s.heldAt) > signalSpread {
		ready, s.heldAt = len(s.held)-len(failures), time.Now()
	}
	for _, id := range s.held[:ready] {
		show(id)
	}
	s.held = slices.Delete(s.held, 0, ready)
	return verdicts
}

// output returns the end of what the shard's tasks, and Slurm, have printed.
func (s *shard) output() string {
	const enough = 1 << 10 // for an error or two
	path := s.record.Dir + ".out"
	if _, err := os.Stat(path); err != nil {
		return "there is no " + path + ", so it was cancelled while it waited, or the nodes can't write there"
	}
	return path + " says:\n" + explain.ReadLog(path, enough)
}
