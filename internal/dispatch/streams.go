package dispatch

import (
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// streamGuesses keeps score of the guess that a guarded test uses one stream, and
// so can have the fast start. A right guess saves a tenth of a second, and a
// wrong one runs the test twice.
type streamGuesses map[suites.Program]score

type score struct{ right, wrong int }

// pays reports whether the guess is still worth making for a program's tests.
func (g streamGuesses) pays(p suites.Program) bool {
	const fewWrong, rightPerWrong = 3, 4
	return g[p].wrong < fewWrong || g[p].right >= rightPerWrong*g[p].wrong
}

func (g streamGuesses) count(p suites.Program, a result.Attempt) {
	if !a.OneStream {
		return
	}
	s := g[p]
	if a.NeedsMoreConnections() {
		s.wrong++
	} else {
		s.right++
	}
	g[p] = s
}
