package isolate

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// keeperName is the argv[0] that makes the program a keeper.
const keeperName = "cordon-keeper"

// reply answers a Command, once it has exited or has failed to start.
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

	var starting sync.Mutex // no child may start behind the last sweep
	go func() {
		awaitHangup()
		starting.Lock()
		quit()
	}()
	serve(&starting)
	quit()
}

// awaitHangup returns when the caller has closed its pipe, or died.
func awaitHangup() {
	for {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: 0}}, -1); n > 0 {
			return
		}
	}
}

func quit() {
	if killAll(func() []process { return descendants(os.Getpid()) }) != nil {
		os.Exit(1)
	}
	reap(unix.WNOHANG)
	os.Exit(0)
}

// serve runs commands, one at a time. It stays on one thread and blocks in
// plain system calls, since this is paid for every test.
func serve(starting *sync.Mutex) {
	unix.CloseOnExec(outputFD)
	null, err := os.Open(os.DevNull)
	if err != nil {
		return
	}
	defer null.Close()
	commands, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var c Command
		if commands.Decode(&c) != nil {
			return
		}
		starting.Lock()
		child, err := start(c, null)
		starting.Unlock()
		var r reply
		if err != nil {
			r.Err = fmt.Sprintf("start %s: %v", c.Args[0], err)
		} else {
			r.Exit = await(child)
			r.Orphans = reap(unix.WNOHANG)
		}
		if replies.Encode(r) != nil {
			return
		}
		if r.Orphans {
			reap(0) // the caller ends them
		}
	}
}

// outputFD is the pipe that a keeper's children write to.
const outputFD = 3

func start(c Command, stdin *os.File) (pid int, err error) {
	cmd := exec.Cmd{Env: append([]string{}, c.Env...)}
	if filepath.IsAbs(c.Dir) {
		cmd.Env = append(cmd.Env, "PWD="+c.Dir)
	}
	env, path := cmd.Environ(), c.Args[0]
	if !strings.Contains(path, "/") {
		os.Setenv("PATH", value(env, "PATH"))
		if path, err = exec.LookPath(path); err != nil {
			return 0, err
		}
	}
	// The last child may have changed the mode of the pipe that all share.
	_ = unix.SetNonblock(outputFD, false)
	return syscall.ForkExec(path, c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: env, Files: []uintptr{stdin.Fd(), outputFD, outputFD},
		// In a group of its own, the child's kill(0, ...) can't reach the keeper.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGKILL},
	})
}

func value(env []string, name string) string {
	for _, pair := range env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			return v
		}
	}
	return ""
}

// await waits for the child, collecting the orphans that exit meanwhile.
func await(child int) Exit {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case pid == child:
			return exitOf(status)
		case errors.Is(err, unix.ECHILD): // quit has collected it
			return Exit{Signal: unix.SIGKILL}
		}
	}
}

// reap collects children until none is left or, with WNOHANG, none has exited.
// It reports whether any remain.
func reap(options int) (remain bool) {
	for {
		if pid, err := unix.Wait4(-1, nil, options, nil); pid <= 0 && !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

func exitOf(s unix.WaitStatus) Exit {
	if s.Signaled() {
		return Exit{Signal: s.Signal()}
	}
	return Exit{Code: s.ExitStatus()}
}
