package ranks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/isolate"
)

// shimArg, with a group's folder after it, makes the program a shim.
const shimArg = "__rank"

const (
	// signalSpread is how much later than its command a shim may get a signal that is sent to both.
	signalSpread = 200 * time.Millisecond
	// othersWait is how long a shim keeps its rank's end from the launcher, while other ranks run.
	othersWait = 15 * time.Second
	// pollPeriod is how often a shim looks at the group's files.
	pollPeriod = 50 * time.Millisecond
)

// stopSignals are those by which launchers, schedulers and cordon end a rank.
var stopSignals = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL}

// errEndJob has the launcher end the other ranks. The group knows why, so it is not printed.
var errEndJob = errors.New("the rank failed or was stopped")

// Main turns this process into a shim if it was started as one, and then never
// returns. Otherwise it does nothing.
func Main() {
	if len(os.Args) < 3 || os.Args[1] != shimArg {
		return
	}
	err := shim(folder(os.Args[2]))
	if err == nil {
		os.Exit(0)
	}
	if !errors.Is(err, errEndJob) {
		fmt.Fprintln(os.Stderr, "cordon:", err)
	}
	// MPICH's launcher would let the other ranks run on after a mere exit code.
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	os.Exit(1)
}

// shim runs its rank's command, and records how that ended.
//
// It keeps that end from the launcher, which might kill the other ranks before they
// had recorded theirs. A launcher does so after a failure, and also after an exit
// without MPI_Finalize, as when a program has only listed its tests.
func shim(f folder) error {
	env := parseEnvironment(os.Environ())
	rank, ok := env.rank()
	if !ok {
		return fmt.Errorf("the launcher gave this process no rank; it must set one of %s", strings.Join(rankVariables, ", "))
	}
	if _, err := os.Stat(string(f)); err != nil {
		return fmt.Errorf("rank %d can't see cordon's files; set TMPDIR to a folder that its machine shares: %w", rank, err)
	}
	o, err := readOrder(f.file(rank, orderFile))
	if err != nil {
		return fmt.Errorf("the launcher started a rank %d, which the test does not have; give it %s for their number", rank, Placeholder)
	}
	// Two MPIs that are mixed up, or a launcher on several machines, can number ranks alike.
	output, err := os.OpenFile(f.file(rank, outputFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("the launcher may have started rank %d twice: %w", rank, err)
	}
	defer output.Close()
	for _, c := range o.Env {
		env.apply(c)
	}

	// Whoever signals a rank signals its whole process group, so nothing is passed on.
	signalled, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	dismissed := whenGone(f.file(rank, orderFile))
	end := run(dismissed, o.Args, env, f.file(rank, pipeFile), output)
	if slices.Contains(stopSignals, os.Signal(end.Exit.Signal)) {
		sleep(signalled, signalSpread)
	}
	if signalled.Err() != nil || dismissed.Err() != nil {
		return errEndJob
	}
	data, _ := json.Marshal(end) // it has only numbers and text
	if err := os.WriteFile(f.file(rank, endFile), data, 0o600); err != nil {
		return err
	}
	patience, cancel := context.WithTimeout(signalled, othersWait)
	defer cancel()
	context.AfterFunc(dismissed, cancel)
	if allEnded := f.awaitEnds(patience, o.Ranks); !allEnded && !end.Exit.OK() {
		return errEndJob
	}
	return nil
}

// awaitEnds reports whether all the ranks ended before ctx did.
func (f folder) awaitEnds(ctx context.Context, ranks int) bool {
	for rank := 0; rank < ranks; {
		switch _, ended := f.end(rank); {
		case ended:
			rank++
		case ctx.Err() != nil:
			return false
		default:
			sleep(ctx, pollPeriod)
		}
	}
	return true
}

// run runs a command until it ends or ctx does. The command inherits the files
// that the launcher left open, since MPICH talks to its ranks through one.
func run(ctx context.Context, args []string, env environment, pipe string, output *os.File) End {
	runtime.LockOSThread() // a child's parent-death signal follows the thread that started it
	os.Setenv("PATH", env["PATH"])
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.SysProcAttr = env.pairs(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := runInto(output, pipe, cmd)
	end := End{Time: time.Now()}
	if cmd.ProcessState != nil {
		end.Exit = exitOf(cmd.ProcessState.Sys().(syscall.WaitStatus))
	}
	if err != nil {
		end.Err = err.Error()
	}
	return end
}

func exitOf(s syscall.WaitStatus) isolate.Exit {
	if s.Signaled() {
		return isolate.Exit{Signal: s.Signal()}
	}
	return isolate.Exit{Code: s.ExitStatus()}
}

// whenGone returns a context that ends when a file has been removed.
func whenGone(path string) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for ; ; time.Sleep(pollPeriod) {
			if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
				return
			}
		}
	}()
	return ctx
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
