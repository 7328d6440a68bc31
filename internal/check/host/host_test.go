package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// build compiles testdata/bugs.cc, in a folder with a space in its name.
func build(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	source, err := os.ReadFile("testdata/bugs.cc")
	dir := filepath.Join(t.TempDir(), "my code")
	if err != nil || os.Mkdir(dir, 0o777) != nil || os.WriteFile(dir+"/bugs.cc", source, 0o666) != nil {
		t.Fatal("can't copy bugs.cc", err)
	}
	cmd := exec.Command(compiler, append(flags, "-w", "-pthread", "bugs.cc", "-o", "bugs")...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v (ci/setup installs what this needs)\n%s", cmd, err, out)
	}
	return dir + "/bugs"
}

// watched runs a command under a watch, as a worker does.
func watched(t *testing.T, conditions result.Conditions, c isolate.Command) *check.Evidence {
	t.Helper()
	w := installed{t.TempDir()}.Watch(asan, conditions, "")
	c.Env = append(c.Env, "PATH="+os.Getenv("PATH"))
	c, err := w.Prepare(c)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Dir = c.Env, c.Dir
	output, _ := cmd.CombinedOutput()
	e := &check.Evidence{Exit: isolate.Exit{Code: cmd.ProcessState.ExitCode()}, Output: string(output), Attempt: &result.Attempt{}}
	w.Read(e)
	return e
}

func plant(t *testing.T, program, bugs string, env ...string) *check.Evidence {
	t.Helper()
	return watched(t, result.Conditions{}, isolate.Command{Args: append([]string{program}, strings.Fields(bugs)...), Env: env})
}

// sketch gives each finding's tool and kind, and the comment on its line.
func sketch(findings []result.Finding) string {
	var all []string
	for _, f := range findings {
		_, comment, _ := strings.Cut(f.Source, "// ")
		all = append(all, strings.TrimSpace(f.Tool+" "+f.Kind+" "+comment))
	}
	return strings.Join(all, ", ")
}

func TestRealReports(t *testing.T) {
	signatures := map[string]string{}
	for _, compiler := range []string{"g++", "clang++"} {
		address := build(t, compiler, "-g", "-fsanitize=address,signed-integer-overflow,shift,alignment")
		thread := build(t, compiler, "-g", "-fsanitize=thread")
		for _, c := range []struct{ program, bugs, want, detail string }{
			{address, "", "", ""},
			{address, "overflow", "asan heap-buffer-overflow fill", "allocated by thread T0 here: Make at "},
			{address, "copy", "asan heap-buffer-overflow copy", "WRITE of size 4"},
			{address, "freed", "asan heap-use-after-free freed", "freed by thread T0 here: Plant at "},
			{address, "twice", "asan double-free twice", ""},
			{address, "null", "asan deadly-signal fill", "address points to the zero page"},
			{address, "sum shift leak", "ubsan integer-overflow next, ubsan invalid-shift shift, lsan direct-leak make", ""},
			{address, "load", "ubsan misaligned-pointer load", "note: pointer points here"},
			{thread, "race", "tsan data-race count", "by main thread: Race at "},
		} {
			e := plant(t, c.program, c.bugs, "ASAN_OPTIONS=color=always")
			findings := e.Attempt.Findings
			if got := sketch(findings); got != c.want || e.Attempt.Unchecked != "" || c.want != "" && !strings.Contains(findings[0].Detail, c.detail) {
				t.Errorf("%s %s: got %q, want %q with %q\n%+v\n%s", compiler, c.bugs, got, c.want, c.detail, e.Attempt, e.Output)
			}
			for _, f := range findings {
				if len(f.Host) == 0 {
					t.Errorf("%s %s: %s has lost its stack\n%s", compiler, c.bugs, f, e.Output)
				}
				bug := c.bugs + f.Kind
				if other, seen := signatures[bug]; seen && other != f.Signature {
					t.Errorf("%s has a signature for each compiler: %+v", f, f)
				}
				signatures[bug] = f.Signature
			}

			// A saved log has tags before its lines, and may have come through Windows.
			tagged := "[1,0]<stderr>:" + strings.ReplaceAll(e.Output, "\n", "\r\n[1,0]<stderr>:")
			saved, err := read(strings.NewReader(tagged))
			if err != nil || sketch(saved.Findings) != c.want || saved.Absent != (c.want == "") || len(result.Open(saved.Findings)) != len(findings) ||
				c.want != "" && saved.Findings[0].Detail != findings[0].Detail {
				t.Errorf("%s %s, from a saved log: %+v, %v", compiler, c.bugs, saved, err)
			}
		}
		t.Run(compiler, func(t *testing.T) { testOptions(t, address, thread) })
	}
}

func testOptions(t *testing.T, address, thread string) {
	t.Run("the user's hold", func(t *testing.T) {
		e := plant(t, address, "sum leak", "UBSAN_OPTIONS=print_stacktrace=0", "ASAN_OPTIONS=detect_leaks=0")
		if f := e.Attempt.Findings; len(f) != 1 || f[0].Host != nil || f[0].File != "bugs.cc" || f[0].Line == 0 || !e.Exit.OK() {
			t.Errorf("got %+v\n%s", f, e.Output)
		}
	})
	t.Run("log_path", func(t *testing.T) {
		dir := t.TempDir()
		e := watched(t, result.Conditions{}, isolate.Command{
			Args: []string{address, "overflow"}, Dir: dir, Env: []string{"ASAN_OPTIONS=log_path=stderr,log_path='my logs/asan' exitcode=7"},
		})
		logs, _ := filepath.Glob(dir + "/my logs/asan.[0-9]*")
		if got := sketch(e.Attempt.Findings); got != "asan heap-buffer-overflow fill" || e.Output != "" || e.Exit.Code != 7 || len(logs) != 1 {
			t.Fatalf("got %q, %s and logs %q\n%s", got, e.Exit, logs, e.Output)
		}
		if log, _ := os.ReadFile(logs[0]); !strings.HasSuffix(string(log), "ABORTING\n") {
			t.Errorf("the user's log is not whole:\n%s", log)
		}
	})
	t.Run("no symbols", func(t *testing.T) {
		findings := slices.Concat(
			plant(t, address, "overflow", "ASAN_OPTIONS=symbolize=0").Attempt.Findings,
			plant(t, thread, "race", "TSAN_OPTIONS=symbolize=0").Attempt.Findings)
		if got := fmt.Sprint(findings); got != "[heap-buffer-overflow from bugs data-race from bugs]" || !strings.Contains(findings[0].Detail, "build with -g") {
			t.Errorf("got %s", got)
		}
	})
	t.Run("leaks through the standard library", func(t *testing.T) {
		// The usual stack, of frame pointers, ends in a library that has none.
		e, callers := plant(t, address, "library", "ASAN_OPTIONS=fast_unwind_on_malloc=0"), map[string]bool{}
		for _, f := range e.Attempt.Findings {
			callers[f.Host[0].Func+" "+filepath.Base(f.File)] = true
		}
		if got := fmt.Sprint(callers); got != "map[Grow bugs.cc:true Name bugs.cc:true Print bugs.cc:true]" {
			t.Errorf("got %s\n%s", got, e.Output)
		}
	})
	t.Run("what a process outlives", func(t *testing.T) {
		for bugs, want := range map[string]string{"load": "false", "sum say": "true", "sum shift": "true false"} {
			var got []string
			for _, f := range plant(t, address, bugs).Attempt.Findings {
				got = append(got, fmt.Sprint(f.Outlived))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %s, want %s", bugs, got, want)
			}
		}
		if f := plant(t, address, "sum say", "UBSAN_OPTIONS=halt_on_error=1").Attempt.Findings; len(f) != 1 || f[0].Outlived {
			t.Errorf("UBSan ended the process: %+v", f)
		}
		if f := plant(t, thread, "race", "TSAN_OPTIONS=halt_on_error=1").Attempt.Findings; len(f) != 1 || f[0].SetsExit {
			t.Errorf("TSan ended the process: %+v", f)
		}
	})
	t.Run("a batch that is ended in the middle of a report", func(t *testing.T) {
		whole := plant(t, address, "overflow").Output
		half, _, _ := strings.Cut(whole, "#0")
		for output, want := range map[string]int{whole: 1, half: 0} {
			e := check.Evidence{Exit: isolate.Exit{Signal: syscall.SIGTERM}, Output: output, Attempt: &result.Attempt{}}
			if (installed{}).Watch(asan, result.Conditions{Changes: result.SetOf(result.Batch)}, "").Read(&e); len(e.Attempt.Findings) != want {
				t.Errorf("got %v for:\n%s", e.Attempt.Findings, output)
			}
		}
	})
	t.Run("muted", func(t *testing.T) {
		for program, bug := range map[string]string{address: "leak", thread: "race"} {
			if f := plant(t, program, bug).Attempt.Findings; len(f) != 1 || !f[0].SetsExit {
				t.Errorf("%s does not set the exit code: %+v", bug, f)
			}
			if e := watched(t, result.Conditions{Tool: result.Tool{Options: result.SetOf(result.Muted)}}, isolate.Command{Args: []string{program, bug}}); !e.Exit.OK() || e.Output != "" {
				t.Errorf("%s: %s\n%s", bug, e.Exit, e.Output)
			}
		}
	})
}

const leak = "==1==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak of 8 byte(s) in 1 object(s) allocated from:\n    #0 0x1 in f /a.cc:1\n"

func TestClippedOutput(t *testing.T) {
	noise := strings.Repeat("noise\n", 1000)
	for output, doubted := range map[string]bool{clip.String(noise+leak, 500): true, clip.String(noise, 500): false, leak: false} {
		e := check.Evidence{Exit: isolate.Exit{Code: 1}, Output: output, Attempt: &result.Attempt{}}
		if new(watch).Read(&e); (e.Attempt.Unchecked != "") != doubted {
			t.Errorf("unchecked is %q for:\n%s", e.Attempt.Unchecked, output)
		}
	}
}

func TestOtherTextIsNoReport(t *testing.T) {
	for _, text := range []string{
		"panic: runtime error: index out of range [1] with length 1",
		"solver.cu:12: runtime error: out of memory",
		"query.lox:3:14: runtime error: undefined variable\nat line 3",
		"========= Internal Sanitizer Error: the tool failed",
		"==7==WARNING: AddressSanitizer: failed to intercept 'x'",
		"==7==LeakSanitizer has encountered a fatal error.",
		"Direct leak of 8 byte(s) in 1 object(s), says the manual of LeakSanitizer: ",
		strings.Repeat("x", 3*maxLine),
	} {
		if report, err := read(strings.NewReader(text)); err != nil || !report.Absent {
			t.Errorf("%.80q: %+v, %v", text, report, err)
		}
	}
}

func TestRaceHasOneSignature(t *testing.T) {
	const header = "WARNING: ThreadSanitizer: data race (pid=1)\n"
	const first, second = "  Write of size 4 by T1:\n    #0 f /a.cc:1 (a+0x1)\n\n", "  Read of size 4 by T2:\n    #0 g /b.cc:2 (a+0x2)\n\n"
	report, _ := read(strings.NewReader(header + first + second + header + second + first))
	if f := report.Findings; len(f) != 1 || f[0].Count != 2 || len(f[0].Race) != 2 || f[0].Race[1].Direction != "read" {
		t.Errorf("got %+v", f)
	}
}

func TestLineInTheMiddleOfAStack(t *testing.T) {
	report, _ := read(strings.NewReader("==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1\nREAD of size 4\n" +
		"    #0 0x1 in std::f() /usr/include/c++/12/vector:1\nstep 7 is done\n    #1 0x2 in g() /a.cc:2\n"))
	if got := fmt.Sprint(report.Findings); got != "[heap-use-after-free at a.cc:2]" {
		t.Errorf("got %s", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(leak)
	f.Add("a.cc:1:2: runtime error: division by zero\n #0 0x1  (a+0x1)\nWARNING: ThreadSanitizer: data race\n #1 <null> <null>")
	f.Fuzz(func(t *testing.T, text string) {
		report, _ := read(strings.NewReader(text))
		for _, f := range report.Findings {
			if !slices.Contains(kindNames(), f.Kind) || f.Signature == "" {
				t.Errorf("got %+v", f)
			}
		}
	})
}

// BenchmarkNoSanitizer is what the checker adds to a test without a sanitizer that prints 4 KiB.
func BenchmarkNoSanitizer(b *testing.B) {
	command := isolate.Command{Env: slices.Repeat([]string{"SOME_VARIABLE=some value"}, 100)}
	e := check.Evidence{Output: strings.Repeat("[ RUN      ] Suite.Some/7 (1 ms)\n", 128), Attempt: &result.Attempt{}}
	for b.Loop() {
		w := installed{}.Watch(asan, result.Conditions{}, "")
		_, _ = w.Prepare(command)
		w.Read(&e)
	}
}
