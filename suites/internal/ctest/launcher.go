package ctest

import (
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// ownLauncher returns the launcher that an entry begins with, such as "mpirun -n 2",
// and the command that this starts on each rank. If there is none, that is the
// entry's whole command.
func (s *splitter) ownLauncher(e *entry) (_ ranks.Launcher, command []string) {
	if s.ExecOn != nil && ranks.IsLauncher(e.command[0]) {
		if own, command := ranks.Split(e.command, e.Dir); own.Used() && len(command) > 0 {
			return own, command
		}
	}
	return ranks.Launcher{}, e.command
}

// startsRanks reports whether cordon can run commands through a suite's launcher.
// It can't if it misread the launcher's flags, or if the ranks don't see its files.
// For a program that has cases, listing them shows the same.
func (s *splitter) startsRanks(suite framework.Suite) bool {
	return s.launches.get(suite.Launcher.Key(), func() bool {
		exit, _, err := s.ExecOn(suite.Launcher)(isolate.Command{Args: []string{"true"}, Env: suite.Env, Dir: suite.Dir})
		return err == nil && exit.OK()
	})
}

// execOn returns what runs a command on each of a launcher's ranks.
func (s *splitter) execOn(l ranks.Launcher) framework.Exec {
	if !l.Used() {
		return s.exec
	}
	return s.ExecOn(l)
}
