package dispatch

import (
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/suites"
)

// streamGuesses keeps score of the guess that a screened test uses one stream, and
// so can have the fast start. A right guess saves a tenth of a second, and a
// wrong one runs the test twice.
type streamGuesses map[suites.Program]score

type score struct{ right, wrong int }

// guessesOneStream reports whether a job is to have one connection on that guess. With one
// stream a test loses nothing by it, and the screen will tell.
func (d *Dispatcher) guessesOneStream(j *job) bool {
	t := j.instances[0].Test
	if j.Purpose != result.First || j.shared() || d.options.OwnConnections {
		return false
	}
	return d.options.Policy(t).Screens(j.Conditions) && !d.options.History.Tests[t.ID].SeveralStreams && d.guesses.pays(t.Case.Program)
}

// pays reports whether the guess is still worth making for a program's tests.
func (g streamGuesses) pays(p suites.Program) bool {
	const fewWrong, rightPerWrong = 3, 4
	return g[p].wrong < fewWrong || g[p].right >= rightPerWrong*g[p].wrong
}

func (g streamGuesses) count(p suites.Program, a result.Attempt) {
	if !a.Changes.Has(result.GuessedOneStream) {
		return
	}
	s := g[p]
	if verdict.MayUseSeveralStreams(a) {
		s.wrong++
	} else {
		s.right++
	}
	g[p] = s
}
