package isolate

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// keeperName is the argv[0] that makes the program a keeper.
const keeperName = "cordon-keeper"

// reply is sent twice for each Command: when it has started or failed to, and
// when it has exited.
type reply struct {
	Err     string
	Exit    Exit
	Orphans bool // some of its descendants live on
}

// Main turns this process into a keeper if it was started as one, and then
// never returns. Otherwise it does nothing.
func Main() {
	if os.Args[0] != keeperName {
		return
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		fmt.Fprintln(os.Stderr, keeperName+": become a subreaper:", err)
		os.Exit(1)
	}
	// Caught, not ignored: children would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
	// A child's parent-death signal follows the thread that started it.
	runtime.LockOSThread()
	serve()

	now, cancel := context.WithCancel(context.Background())
	cancel()
	if err := endTree(now, os.Getpid(), nil); err != nil {
		os.Exit(1)
	}
	reap(0)
	os.Exit(0)
}

// serve starts commands and reports their ends, until the caller's pipe closes.
func serve() {
	const outputFD = 3
	unix.CloseOnExec(outputFD)
	output := os.NewFile(outputFD, "output")

	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	commands := make(chan Command)
	go func() {
		defer close(commands)
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var c Command
			if decoder.Decode(&c) != nil {
				return
			}
			commands <- c
		}
	}()

	replies := gob.NewEncoder(os.Stdout)
	for child := 0; ; {
		var r reply
		select {
		case c, open := <-commands:
			if !open {
				return
			}
			// The last child may have changed the mode of the pipe that all share.
			_ = unix.SetNonblock(outputFD, false)
			var err error
			if child, err = start(c, output); err != nil {
				r.Err = fmt.Sprintf("start %s: %v", c.Args[0], err)
			}
		case <-exits:
			status, orphans := reap(child)
			if status == nil {
				continue
			}
			child, r = 0, reply{Exit: exitOf(*status), Orphans: orphans}
		}
		if replies.Encode(r) != nil {
			return
		}
	}
}

func start(c Command, output *os.File) (pid int, err error) {
	os.Setenv("PATH", lastValue(c.Env, "PATH"))
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Dir = append([]string{}, c.Env...), c.Dir
	if filepath.IsAbs(c.Dir) {
		cmd.Env = append(cmd.Env, "PWD="+c.Dir)
	}
	cmd.Stdout, cmd.Stderr = output, output
	// In a group of its own, the child's kill(0, ...) can't reach the keeper.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid = cmd.Process.Pid
	return pid, cmd.Process.Release() // reap waits for it, as it must for orphans
}

func lastValue(env []string, name string) (value string) {
	for _, pair := range env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			value = v
		}
	}
	return value
}

// reap collects every child that has exited. It returns the status of the
// given one if that was among them, and whether any children remain.
func reap(child int) (status *unix.WaitStatus, remain bool) {
	for {
		var s unix.WaitStatus
		pid, err := unix.Wait4(-1, &s, unix.WNOHANG, nil)
		if pid <= 0 {
			return status, err == nil
		}
		if pid == child {
			status = &s
		}
	}
}

func exitOf(s unix.WaitStatus) Exit {
	if s.Signaled() {
		return Exit{Signal: s.Signal()}
	}
	return Exit{Code: s.ExitStatus()}
}
