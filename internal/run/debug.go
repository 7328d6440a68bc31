package run

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/cudagdb"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/worker"
	"github.com/cordon-ci/cordon/isolate"
)

// Debug opens a debugger on the one test that the request selects, with the
// environment and the folder that a run would give it.
func Debug(ctx context.Context, req Request, stdin io.Reader, stdout, stderr io.Writer) error {
	debugger, err := cudagdb.Find()
	if err != nil {
		if debugger, err = exec.LookPath("gdb"); err != nil {
			return errors.New("neither cuda-gdb nor gdb is on PATH; install one")
		}
	}
	s, err := open(ctx, req)
	if err != nil {
		return err
	}
	defer s.close()
	c, err := s.onlyCommand(ctx)
	if err != nil {
		return err
	}
	// The debugger sets LINES and COLUMNS for its own reasons.
	args := []string{"-q"}
	for _, name := range []string{"LINES", "COLUMNS"} {
		if _, set := os.LookupEnv(name); !set {
			args = append(args, "-ex", "unset environment "+name)
		}
	}
	req.Console.Notice("type run to start: " + req.Config.Secrets.Shell(c.Args...))
	cmd := exec.Command(debugger, slices.Concat(args, []string{"--args"}, c.Args)...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, stdin, stdout, stderr
	return cmd.Run()
}

// AtTerminal runs the one test that the request selects with the caller's input
// and output, so that its framework can open a prompt. It reports whether the
// process exited with 0.
func AtTerminal(ctx context.Context, req Request, stdin io.Reader, stdout, stderr io.Writer) (ok bool, err error) {
	s, err := open(ctx, req)
	if err != nil {
		return false, err
	}
	defer s.close()
	c, err := s.onlyCommand(ctx)
	if err != nil {
		return false, err
	}
	req.Console.Notice("running one test at the terminal, with no checker, time limit or report")
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, stdin, stdout, stderr
	if err = cmd.Run(); errors.As(err, new(*exec.ExitError)) {
		return false, nil
	}
	return err == nil, err
}

// onlyCommand returns the command of the one test that the session selects.
func (s *session) onlyCommand(ctx context.Context) (isolate.Command, error) {
	p, err := s.plan(ctx)
	if err != nil {
		return isolate.Command{}, err
	}
	t, err := only(p)
	if err != nil {
		return isolate.Command{}, err
	}
	if t.Launcher.Used() {
		s.Console.Notice("the test starts as one process here, without its launcher")
	}
	return s.executor.Command(worker.Job{Tests: []*plan.Test{t}, Conditions: s.plain(t), GPUs: s.firstGPUs(max(1, t.GPU.Count))})
}

// only returns the one test that a plan is about: not its fixtures, nor its
// copies under other tools.
func only(p *plan.Plan) (*plan.Test, error) {
	if err := p.Empty(); err != nil {
		return nil, err
	}
	var tests []*plan.Test
	var names []string
	for _, t := range p.Tests {
		if !t.Implied && !slices.Contains(names, t.BaseID()) {
			tests, names = append(tests, t), append(names, t.BaseID())
		}
	}
	const shown = 5
	switch t := tests[0]; {
	case len(tests) > 1:
		return nil, result.Problemf(result.ExitUsage, "%d tests match, such as %s; name one by its id", len(tests), strings.Join(names[:min(shown, len(names))], ", "))
	case t.Case.Settled != nil:
		return nil, result.Problemf(result.ExitUsage, "%s can't be run: %s", t.ID, t.Case.Settled.Message)
	}
	return tests[0], nil
}
