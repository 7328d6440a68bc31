package isolate

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// callerScript makes the test program a caller that runs the script in it.
const callerScript = "ISOLATE_TEST_SCRIPT"

func TestMain(m *testing.M) {
	Main()
	if script := os.Getenv(callerScript); script != "" {
		k, err := NewKeeper()
		if err == nil {
			k.Capture(os.Stdout)
			_, err = k.Run(context.Background(), sh(script))
		}
		panic(fmt.Sprint("the caller was not killed: ", err))
	}
	m.Run()
}

func sh(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}}
}

// daemon is a script that leaves an orphan in a session of its own, and prints
// its id once it has run the set-up.
func daemon(setup string) string {
	return `echo $(setsid sh -c '` + setup + ` echo $$; exec sleep 100 >&2' &); `
}

const deaf = `trap "" TERM;`

func keeper(t *testing.T) *Keeper {
	t.Helper()
	k, err := NewKeeper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { k.Close() })
	return k
}

type ending struct {
	exit Exit
	err  error
}

// begin starts a script, and returns its output and a way to await its end.
func begin(ctx context.Context, t *testing.T, k *Keeper, script string) (*bufio.Reader, func() ending) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	k.Capture(w)
	var e ending
	done := make(chan struct{})
	go func() {
		defer close(done)
		e.exit, e.err = k.Run(ctx, sh(script))
		k.Capture(io.Discard)
		w.Close()
	}()
	t.Cleanup(func() { <-done; r.Close() })
	return bufio.NewReader(r), func() ending { <-done; return e }
}

// readPID reads a line that holds a process's id.
func readPID(t *testing.T, r *bufio.Reader) int {
	t.Helper()
	line, _ := r.ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(killWait); alive(pid); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("process %d lives on", pid)
		}
	}
}

func TestRun(t *testing.T) {
	t.Parallel()
	k, dir := keeper(t), t.TempDir()
	for _, c := range []struct {
		command     Command
		exit        Exit
		output, err string
	}{
		{command: sh("echo out; echo err >&2; cat; exit 3"), exit: Exit{Code: 3}, output: "out\nerr\n"},
		{command: sh("kill -KILL $$"), exit: Exit{Signal: syscall.SIGKILL}},
		{command: sh("kill -INT $$"), exit: Exit{Signal: syscall.SIGINT}},
		{command: Command{Args: []string{"sh"}, Env: []string{"PATH=" + dir}}, err: "start sh: "},
		{command: Command{Args: []string{"/bin/sh"}, Dir: dir + "/absent"}, err: "no such file"},
		{command: Command{Args: []string{"/usr/bin/env"}, Env: []string{"A=1", "A=2"}, Dir: dir}, output: "A=2\nPWD=" + dir + "\n"},
		{command: sh("head -c 2000000 /dev/zero"), output: strings.Repeat("\x00", 2000000)},
	} {
		var output strings.Builder
		k.Capture(&output)
		exit, err := k.Run(t.Context(), c.command)
		k.Capture(io.Discard)
		if exit != c.exit || output.String() != c.output || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%q: got %v, %.40q, %v; want %v, %.40q, %q", c.command.Args, exit, &output, err, c.exit, c.output, c.err)
		}
	}
}

func TestADaemonEndsWithItsOwnCommandOnly(t *testing.T) {
	t.Parallel()
	k, neighbour := keeper(t), keeper(t)
	output, _ := begin(t.Context(), t, neighbour, daemon("")+"sleep 100")
	other := readPID(t, output)

	output, wait := begin(t.Context(), t, k, daemon(""))
	if pid, e := readPID(t, output), wait(); e != (ending{}) || alive(pid) {
		t.Errorf("got %+v; its daemon is alive: %t", e, alive(pid))
	}
	if !alive(other) || k.Owns(other) || !neighbour.Owns(other) {
		t.Error("the neighbour's daemon was not left to the neighbour")
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		hurry  bool
		want   Exit
	}{
		"TERM comes first":       {script: `trap "exit 7" TERM; ` + daemon("") + "while :; do sleep 100 & wait; done", want: Exit{Code: 7}},
		"KILL follows":           {script: deaf + daemon(deaf) + "exec sleep 100", want: Exit{Signal: syscall.SIGKILL}},
		"a hurry skips TERM":     {script: daemon("") + "exec sleep 100", hurry: true, want: Exit{Signal: syscall.SIGKILL}},
		"a stopped one is woken": {script: daemon("") + "kill -STOP $$; exec sleep 100", want: Exit{Signal: syscall.SIGTERM}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k, cause := keeper(t), errors.New("out of time")
			ctx, cancel := context.WithCancelCause(t.Context())
			output, wait := begin(ctx, t, k, c.script)
			pid := readPID(t, output)
			if c.hurry {
				k.Hurry()
			}
			cancel(cause)
			if e := wait(); e.exit != c.want || !errors.Is(e.err, cause) || alive(pid) {
				t.Errorf("got %v, %v, want %v; its daemon is alive: %t", e.exit, e.err, c.want, alive(pid))
			}
			if exit, err := k.Run(t.Context(), sh("sleep 0.05")); !exit.OK() || err != nil {
				t.Errorf("the next command: %v, %v", exit, err)
			}
		})
	}
}

func TestCancelBeforeTheStart(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if exit, err := keeper(t).Run(ctx, sh("exec sleep 100")); exit.Signal == 0 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", exit, err)
	}
}

func TestSweepLeavesTheSpared(t *testing.T) {
	t.Parallel()
	k, fifo := keeper(t), t.TempDir()+"/go"
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	output, _ := begin(t.Context(), t, k, "echo $$; read _ <'"+fifo+"'; "+daemon("")+"exec sleep 100")
	parent := readPID(t, output)
	k.Spare()
	if err := os.WriteFile(fifo, []byte("\n"), 0); err != nil {
		t.Fatal(err)
	}
	pid := readPID(t, output)
	if err := k.Sweep(); err != nil || alive(pid) || !slices.Equal(k.Processes(), []int{parent}) {
		t.Errorf("%v; left %v, want %d and not %d", err, k.Processes(), parent, pid)
	}
}

func TestTheTreeDiesWithTheCaller(t *testing.T) {
	t.Parallel()
	caller := exec.CommandContext(t.Context(), "/proc/self/exe")
	caller.Env = append(os.Environ(), callerScript+"="+deaf+"echo $PPID; echo $$; "+daemon(deaf)+"exec sleep 100")
	stdout, err := caller.StdoutPipe()
	if err = errors.Join(err, caller.Start()); err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(stdout)
	pids := []int{readPID(t, output), readPID(t, output), readPID(t, output)}
	if err := caller.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = caller.Wait()
	for _, pid := range pids {
		awaitDeath(t, pid)
	}
}

func TestAKilledKeeperIsLostAndTakesItsChild(t *testing.T) {
	t.Parallel()
	k := keeper(t)
	output, wait := begin(t.Context(), t, k, "echo $$; exec sleep 100")
	pid := readPID(t, output)
	if err := k.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if e := wait(); !errors.Is(e.err, ErrLost) {
		t.Errorf("got %+v, want ErrLost", e)
	}
	awaitDeath(t, pid)
}

func TestAStoppedKeeperGoesOn(t *testing.T) {
	k := keeper(t)
	for range 2 {
		if exit, err := k.Run(t.Context(), sh("kill -STOP $PPID; exit 3")); exit.Code != 3 || err != nil {
			t.Fatalf("%v, %v", exit, err)
		}
	}
}
