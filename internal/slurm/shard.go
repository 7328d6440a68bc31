package slurm

import (
	"os"
	"time"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/report/explain"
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
	if s.over = s.finished() && len(s.shown) == len(s.record.Results); s.ended() {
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

// ended reports whether the journal's latest try has ended, and is not spent.
func (s *shard) ended() bool { return s.record.Ended && s.record.Resumes >= s.spent }

func (s *shard) spend() { s.spent = s.record.Resumes + 1 }

// writing reports whether a task has begun the journal and has more to add.
func (s *shard) writing() bool { return s.queued && s.record.Planned() && !s.record.Ended }

func (s *shard) finished() bool { return s.ended() && !s.record.Stopped() }

// news returns the verdicts that have yet to be shown.
func (s *shard) news() (verdicts []result.Result) {
	for _, id := range s.follow() {
		if t := s.record.Result(id); t.Status != "" && t.Status != result.NotRun && !s.shown[id] {
			s.shown[id], verdicts = true, append(verdicts, *t)
		}
	}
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
