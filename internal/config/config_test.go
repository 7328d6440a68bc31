package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// repository moves to the top of a new one, which holds this cordon.yaml.
func repository(t *testing.T, config string) {
	t.Chdir(t.TempDir())
	write(t, ".git", "")
	write(t, FileName, config)
}

// resolve takes a line of VARIABLE=value and --flag=value words.
func resolve(line string) (*Resolved, error) {
	flags, env := map[string][]string{}, map[string]string{}
	for word := range strings.FieldsSeq(line) {
		name, value, _ := strings.Cut(word, "=")
		if flag, ok := strings.CutPrefix(name, "--"); ok {
			flags[flag] = append(flags[flag], value)
		} else {
			env[name] = value
		}
	}
	return Resolve(flags, func(name string) string { return env[name] })
}

func TestResolve(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	repository(t, `
profiles:
  default: {jobs: 1, suppressions: known.yaml}
  pr: {jobs: 2, memcheck: yes, exitfirst: on}
  bare: {jobs: auto, suppressions: [], timeout: }
  paths: {junit: ~/r.xml, python: ./py, sanitizer: on-path}
`)
	for line, change := range map[string]func(*Settings){
		"":                                       func(*Settings) {},
		"--profile=pr":                           func(s *Settings) { s.Jobs, s.Tools, s.MaxFail = 2, []string{"memcheck"}, 1 },
		"CORDON_JOBS=3":                          func(s *Settings) { s.Jobs = 3 },
		"CORDON_JOBS=3 --jobs=010":               func(s *Settings) { s.Jobs = 10 },
		"--profile=pr --memcheck=0 --maxfail=5":  func(s *Settings) { s.Jobs, s.MaxFail = 2, 5 },
		"--profile=pr --tool=racecheck":          func(s *Settings) { s.Jobs, s.Tools, s.MaxFail = 2, []string{"racecheck"}, 1 },
		"--memcheck=1 --tool=initcheck,memcheck": func(s *Settings) { s.Tools = []string{"memcheck", "initcheck"} },
		"CORDON_PROFILE=bare":                    func(s *Settings) { s.Jobs, s.Suppressions = 0, nil },
		"--profile=paths":                        func(s *Settings) { s.JUnit, s.Python, s.Sanitizer = "/home/me/r.xml", "./py", "on-path" },
		"--filter=a,b --filter=c --gpus=0,1":     func(s *Settings) { s.Filter, s.GPUs = []string{"a,b", "c"}, []string{"0", "1"} },
		"CORDON_VERBOSE=yes":                     func(s *Settings) { s.Verbose = 1 },
	} {
		want := defaults()
		want.Jobs, want.Suppressions = 1, []string{"known.yaml"}
		change(&want)
		got, err := resolve(line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		spelling := cmpopts.IgnoreFields(want, "Profile", "Memcheck", "ExitFirst")
		if diff := cmp.Diff(want, got.Settings, spelling, cmpopts.EquateEmpty(), cmpopts.EquateComparable(Shard{})); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const suite = "suites:\n  s:\n    command: x\n    "
	const runner = "suites:\n  s:\n    list: x\n    run: "
	const digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	for _, c := range []struct{ config, line, want string }{
		{line: "CORDON_JOBS=-1", want: `CORDON_JOBS: "-1" is not a whole number`},
		{line: "--jobs=99999999999999999999", want: "--jobs: 99999999999999999999 is over the limit"},
		{config: "profiles:\n  ci: {suites: a}", want: `unknown suite "a"`},
		{line: "--isolate=bach", want: `did you mean "batch"?`},
		{line: "--only-new=1", want: "needs --baseline"},
		{line: "--repeat=2 --retries=1", want: "--retries would hide"},
		{line: "--lf=1 --shard=1/2", want: "shards would not agree"},
		{line: "--shard=auto", want: "elsewhere write --shard I/N"},
		{line: "--config=absent.yaml", want: "absent.yaml: no such file"},
		{config: "profiles: {pr: }", line: "--profile=weekly", want: `unknown profile "weekly"; expected one of: pr`},
		{config: "profiles:\n  unused: {no_fork: 1}", want: `:2: unknown key "no_fork"; did you mean "no-fork"?`},
		{config: "profiles:\n  unused: {timeout: [1, 2]}", want: ":2: timeout: expected one value"},
		{config: "suites:\n  s: {command: ''}", want: ":2: suite s: it needs paths, or a command"},
		{config: "suites:\n  s: {paths: ['']}", want: "a path is empty"},
		{config: "suites:\n  s: {kind: gtest}", want: "it needs paths"},
		{config: "suites:\n  s: {list: ls}", want: "it needs both list"},
		{config: runner + "x {case}\n    paths: y", want: "has no paths, command or kind"},
		{config: runner + "x", want: "run needs {case}"},
		{config: runner + `x "--only={case}"`, want: "outside quotes"},
		{config: runner + `sh -c 'x {case-regex}'`, want: "outside quotes"},
		{config: runner + `[env, /bin/bash, -ec, "x {case}"]`, want: "would be read as code"},
		{config: runner + "x {case}\n    outcomes: {failed: x}", want: `"failed" is none of`},
		{config: runner + "x {case}\n    outcomes: {skipped: 'x*'}", want: "even if nothing is printed"},
		{config: runner + "x {case}\n    outcomes: {passed: '('}", want: "missing closing )"},
		{config: suite + "marker: a or", want: "marker: in"},
		{config: suite + "\nprofiles: {unused: {suites: [s, t]}}", want: `:5: suites: unknown suite "t"`},
		{config: suite, line: "--suites=t", want: `--suites: unknown suite "t"`},
		{config: suite + "paths: y", want: "both paths and a command"},
		{config: suite + "kind: gtest", want: "for a prefix, use wrap"},
		{config: suite + "timeout:", want: ":4: timeout: it has no value"},
		{config: suite + "env: {A=1}", want: `env: "A=1" is not a variable's name`},
		{config: suite + "matrix: {A: [1, 1]}", want: "each once"},
		{config: suite + "matrix: {A: &n " + digits + ", B: *n, C: *n, D: *n}", want: "over 4096 combinations"},
		{config: "overrides: [{serial: true}]", want: "it needs a filter"},
		{config: "overrides: [{marker: a and, serial: true}]", want: "marker: in"},
		{config: "overrides: [{marker: a, lock: true}]", want: "lock takes a name"},
		{config: "overrides: [{marker: a, isolate: files}]", want: `"file"`},
		{config: "overrides: [{tool: memchek, skip: slow}]", want: `"memcheck"`},
		{config: "overrides: [{filter: '', skip: slow}]", want: "it needs a filter"},
		{config: "overrides: [{filter: a, skip: true}]", want: "skip takes the reason"},
		{config: "overrides: [{filter: a, skip: }]", want: "skip: it has no value"},
		{config: "overrides: [{filter: a, skip-tools: race}]", want: `did you mean "racecheck"?`},
		{config: "tools: {memcheck: {timeout-multiplier: 0}}", want: "not a number above 0"},
	} {
		repository(t, c.config)
		if _, err := resolve(c.line); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %s: got %v, want %s", c.config, c.line, err, c.want)
		}
	}
}

func TestTheNearestFileInTheRepositoryIsRead(t *testing.T) {
	repository(t, "")
	top, _ := os.Getwd()
	write(t, "a/b/file", "")
	write(t, "short/cordon.yml", "")
	write(t, "nested/.git", "")
	for dir, want := range map[string]string{".": FileName, "a/b": "../../" + FileName, "short": "cordon.yml", "nested": ""} {
		t.Chdir(filepath.Join(top, dir))
		if got := find(); got != want {
			t.Errorf("from %s: found %q, want %q", dir, got, want)
		}
	}
}

func TestAutomaticShard(t *testing.T) {
	repository(t, "")
	for line, want := range map[string]Shard{
		"CI_NODE_INDEX=2 CI_NODE_TOTAL=3": {Index: 2, Count: 3},
		"CI_NODE_TOTAL=1":                 {Index: 1, Count: 1},
		"CI_NODE_TOTAL=1 SLURM_ARRAY_TASK_ID=0 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_COUNT=4": {Index: 1, Count: 4, SharesFolder: true},
	} {
		if got, err := resolve(line + " --shard=auto"); err != nil || got.Shard != want {
			t.Errorf("%s: got %+v, %v; want %+v", line, got, err, want)
		}
	}
}

func checkValues[T comparable](t *testing.T, parse func(*T, []byte) error, good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		var got T
		if err := parse(&got, []byte(text)); err != nil || got != want {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if err := parse(new(T), []byte(text)); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q: got %v, want an error that quotes it", text, err)
		}
	}
}

func TestValues(t *testing.T) {
	checkValues(t, (*Duration).UnmarshalText, map[string]Duration{
		"0": {}, "90": {90 * time.Second}, "0.5": {time.Second / 2}, "1h 30m": {90 * time.Minute},
	}, "", "-1", "1:30", "5 min", "inf")
	checkValues(t, (*Factor).UnmarshalText, map[string]Factor{"2.5": 2.5}, "0", "NaN", "1e9", "10x")
	checkValues(t, (*Shard).UnmarshalText, map[string]Shard{"2/2": {Index: 2, Count: 2}}, "0/2", "3/2", "2", "1/2/3")
	checkValues(t, (*GPURequest).UnmarshalText, map[string]GPURequest{
		"none": {None: true}, "any": {Count: 1}, "whole": {Count: 1, Whole: true}, "2": {Count: 2, Whole: true},
		"25%": {Count: 1, Share: 0.25}, "1.5 GiB": {Count: 1, Memory: 3 << 29}, "512M": {Count: 1, Memory: 1 << 29},
	}, "true", "-1", "0.5", "101%", "99999999999999GB")
}

func TestVariablesInPaths(t *testing.T) {
	variables := map[string]string{"A": "/a", "ODD": "${A}"}
	for text, want := range map[string]string{
		"$A/{x}":                "$A/{x}",
		"${A}/x${A}":            "/a/x/a",
		"${ODD}":                "${A}",
		"${A:-${B}}/x":          "/a/x",
		"${B:-${C:-/usr}}/x":    "/usr/x",
		"${B:-}x":               "x",
		"${A}/${B:-${C}}/bin/*": "the variable C is not set",
		"${A/x":                 `a "${" has no "}"`,
	} {
		got, err := expand(text, func(name string) string { return variables[name] })
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
