package ctest

import (
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// launcherOf returns the launcher of an entry's cases, should it be split, and the
// command that this starts on each rank. The entry's own launcher, such as
// "mpirun -n 2", comes before the suite's.
func (s *splitter) launcherOf(e *entry) (_ ranks.Launcher, command []string) {
	if s.ExecOn == nil {
		return ranks.Launcher{}, e.command
	}
	if ranks.IsLauncher(e.command[0]) {
		if own, command := ranks.Split(e.command, e.Dir); own.Used() && len(command) > 0 {
			return own, command
		}
	}
	return s.Launcher, e.command
}

// execOn returns what runs a command on each of a launcher's ranks.
func (s *splitter) execOn(l ranks.Launcher) framework.Exec {
	if !l.Used() {
		return s.exec
	}
	return s.ExecOn(l)
}
