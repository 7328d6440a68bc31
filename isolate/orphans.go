package isolate

import (
	"errors"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"
)

// keepers holds the ids of this process's living keepers. If one is killed, its
// tree falls to this process, and is known by being in no session of ours.
var keepers = struct {
	sync.Mutex
	pids map[int]bool
}{pids: map[int]bool{}}

func startKeeper(cmd *exec.Cmd) error {
	keepers.Lock()
	defer keepers.Unlock()
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	keepers.pids[cmd.Process.Pid] = true
	go keepAwake(cmd.Process)
	return nil
}

// keepAwake continues a keeper whenever it is stopped, until it has exited. It
// is its children's parent, and a test of job control may stop its parent.
func keepAwake(keeper *os.Process) {
	for {
		err := unix.Waitid(unix.P_PID, keeper.Pid, &unix.Siginfo{}, unix.WSTOPPED, nil)
		if err != nil && !errors.Is(err, unix.EINTR) || keeper.Signal(unix.SIGCONT) != nil {
			return
		}
	}
}

// waitKeeper waits for a keeper to exit and, if it was killed, does its last job for it.
func waitKeeper(cmd *exec.Cmd) error {
	err := cmd.Wait()
	keepers.Lock()
	defer keepers.Unlock()
	if delete(keepers.pids, cmd.Process.Pid); cmd.ProcessState == nil || cmd.ProcessState.Exited() {
		return err
	}
	ours, _ := unix.Getsid(0)
	return errors.Join(err, killAll(func() []process {
		return descendants(os.Getpid(), func(child process) bool {
			session, _ := unix.Getsid(child.pid)
			return session == ours || keepers.pids[child.pid]
		})
	}))
}
