package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/suites"
)

// server is what a set-up has left running.
type server struct {
	*worker.Server
	setUp   []*plan.Test    // the tests of the process that left it
	awaited map[string]bool // the ids of the tests that it lives for, and that have no verdict yet
}

// keepServer lets a server live until its set-up, and all that come after that, have their verdicts.
func (d *driver) keepServer(left *worker.Server, setUp []*plan.Test) {
	if left == nil {
		return
	}
	s := &server{Server: left, setUp: setUp, awaited: map[string]bool{}}
	for _, t := range slices.Concat(setUp, plan.Followers(setUp[0], d.dispatcher.Unjudged())) {
		s.awaited[t.ID] = true
	}
	d.servers = append(d.servers, s)
}

// endServersAfter ends those that lived only for a test which now has its verdict.
func (d *driver) endServersAfter(id string) {
	d.endServers(func(s *server) bool {
		delete(s.awaited, id)
		return len(s.awaited) == 0
	})
}

// endServersOf ends those of an earlier attempt at the tests, so that the next finds their ports free.
func (d *driver) endServersOf(tests []*plan.Test) {
	d.endServers(func(s *server) bool {
		return slices.ContainsFunc(s.setUp, func(t *plan.Test) bool { return slices.Contains(tests, t) })
	})
}

func (d *driver) endServers(done func(*server) bool) {
	d.servers = slices.DeleteFunc(d.servers, func(s *server) bool {
		ends := done(s)
		if ends {
			s.End()
		}
		return ends
	})
}

// relisted is what came of listing an entry again.
type relisted struct {
	*plan.Relisting
	cases []suites.Case
	err   error
}

// relist lists an entry again, in the background.
func (d *driver) relist(ctx context.Context, r *plan.Relisting) {
	list, exec := r.Tests[0].Case.Relist, d.exec(ctx, r.Tests[0].Source, ranks.Launcher{})
	go func() {
		cases, err := list(exec)
		d.relisted <- relisted{r, cases, cmp.Or(context.Cause(ctx), err)}
	}()
}

// takeIn adds to the journal the tests that a listing has found, and returns the news for the dispatcher.
func (d *driver) takeIn(r relisted) []dispatch.Event {
	news := dispatch.Relisted{Relisting: r.Relisting}
	if r.err != nil {
		return []dispatch.Event{dispatch.Stop{Why: r.err}, news}
	}
	for _, t := range d.journal.plan.Relisted(r.Relisting, r.cases) {
		switch known := d.journal.record.Result(t.ID); {
		case known == nil:
			d.journal.add(journal.Event{Test: &t.Test, Late: true})
		case known.Status != "": // before the run was resumed
			continue
		}
		d.exempt(t)
		d.tests++
		d.estimate.add(t.ID)
		for _, s := range d.servers {
			if slices.ContainsFunc(r.Tests, func(beside *plan.Test) bool { return s.awaited[beside.ID] }) {
				s.awaited[t.ID] = true
			}
		}
		news.Made = append(news.Made, t)
	}
	return []dispatch.Event{news}
}
