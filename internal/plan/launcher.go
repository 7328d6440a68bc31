package plan

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/suites"
)

// setLauncher gives the source its launcher, and the words that go before its
// program on each rank. A wrap that has a launcher in it is taken for both, or
// else the ranks would overwrite each other's record.
func (s *Source) setLauncher() {
	g := s.Group
	s.Launcher, s.RankWrap = ranks.Launcher{Words: g.Launcher}, g.Wrap
	if keepsRecord := !suites.TraitsOf(s.Kind).Opaque; !s.Launcher.Used() && (keepsRecord || g.Ranks > 0) {
		s.Launcher, s.RankWrap = ranks.Split(g.Wrap, s.Dir)
	}
	s.Launcher = s.Launcher.With(int(g.Ranks))
}

// LauncherWarning tells of a launcher in the source's wrap that cordon could not
// take for one, or is "".
func (s *Source) LauncherWarning() string {
	if suites.TraitsOf(s.Kind).Opaque || !slices.ContainsFunc(s.RankWrap, ranks.IsLauncher) {
		return ""
	}
	return "suite " + s.Group.Name + ": if its wrap starts several ranks, they overwrite each other's results; use launcher and ranks instead"
}

// Wrap returns the words that go before the test's command, on each of its ranks.
func (t *Test) Wrap() []string {
	if t.Launcher.Used() {
		return t.Source.RankWrap
	}
	return t.Source.Group.Wrap
}

// setRanks changes the number of ranks, unless that is 0, and fits the GPUs to it.
func (s *Settings) setRanks(n int) {
	if !s.fixedRanks {
		s.Launcher = s.Launcher.With(n)
	}
	if s.GPU.PerRank {
		s.GPU.Count = s.Launcher.Processes()
	}
}
