// Package pytest is the adapter for trees of Python tests.
//
// It runs pytest through the plugin in cordon_pytest. Each process gets a
// request, which is a JSON file, and answers with a file of records beside it.
package pytest

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes pytest.
var Framework = &framework.Framework{
	Kind: "pytest",
	Traits: framework.Traits{
		SourceTree: true, SlowStart: true, PrintsStack: true, OwnSelection: true, VolatileNames: true,
		Interpreter:  "python",
		TestFiles:    []string{"test_*.py", "*_test.py"},
		ProjectFiles: []string{"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"},
	},
	Open:             open,
	Recognize:        recognize,
	CheckInterpreter: checkPython,
}

// recognize takes any folder, Python file or node id.
func recognize(path string) (bool, error) {
	if strings.Contains(path, "::") || strings.HasSuffix(path, ".py") {
		return true, nil
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir(), err
}

// plugin runs pytest for us, so that the user has nothing to install.
//
//go:embed cordon_pytest/*.py
var plugin embed.FS

// tree is a tree of Python tests.
type tree struct {
	framework.Suite
	tests    map[string]address // by name
	coverage bool               // pytest-cov is measuring
	unsafe   string             // why a parent can't fork once it has collected
	preload  []string           // the modules that it can import instead, in order
	largest  []string           // the same, by size
}

// address is how the plugin finds a test again in another process.
type address struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Ordinal and Siblings place it among its function's parameter sets, for
	// ids that differ between processes.
	Ordinal  int `json:"ordinal"`
	Siblings int `json:"siblings"`
}

// request is the plugin's one argument. Its fields are described there.
type request struct {
	Mode    string    `json:"mode"`
	Args    []string  `json:"args"`
	Shared  string    `json:"shared"`
	Tests   []address `json:"tests,omitempty"`
	Preload []string  `json:"preload,omitempty"`
}

// record is a line of the file that the plugin writes beside the request.
type record struct {
	Event string
	address
	Line     int
	Status   result.Status
	Message  string
	Warning  string
	Duration result.Seconds
	Fault    int

	Deselected int
	Coverage   bool
	Unsafe     string
	Preload    []string
	Largest    []string
}

func open(s framework.Suite) (framework.Adapter, error) {
	var err error
	if s.Python, err = FindPython(s.Python); err != nil {
		return nil, err
	}
	if err := os.CopyFS(s.Scratch, plugin); err != nil {
		return nil, fmt.Errorf("unpack the pytest plugin: %w", err)
	}
	return &tree{Suite: s, tests: map[string]address{}}, nil
}

func (p *tree) command(l framework.Launch, r request) (isolate.Command, error) {
	r.Args, r.Shared = slices.Concat(p.Paths, p.Args), p.Scratch
	if p.Keyword != "" {
		r.Args = append(r.Args, "-k", p.Keyword)
	}
	if p.Marker != "" {
		r.Args = append(r.Args, "-m", p.Marker)
	}
	for _, c := range l.Cases {
		r.Tests = append(r.Tests, p.tests[c.Name])
	}
	data, err := json.Marshal(r)
	if err != nil {
		return isolate.Command{}, err
	}
	file := filepath.Join(l.Scratch, "request.json")
	return isolate.Command{
		// Unbuffered, so that a crash loses no output.
		Args: []string{p.Python, "-u", filepath.Join(p.Scratch, "cordon_pytest", "cordon_main.py"), file},
		// Ids made from sets must be the same in every process. The user's own seed wins.
		Env: slices.Concat([]string{"PYTHONHASHSEED=0"}, l.Env),
		Dir: p.Dir,
	}, os.WriteFile(file, data, 0o600)
}

// ask runs the plugin for something other than tests.
func (p *tree) ask(exec framework.Exec, r request) ([]record, framework.ProcessResult, error) {
	scratch, err := os.MkdirTemp(p.Scratch, r.Mode)
	if err != nil {
		return nil, framework.ProcessResult{}, err
	}
	// An empty TMPDIR lets the plugin see whether collecting leaves files there.
	tmp := filepath.Join(scratch, "tmp")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, framework.ProcessResult{}, err
	}
	c, err := p.command(framework.Launch{Env: append(slices.Clone(p.Env), "TMPDIR="+tmp), Scratch: scratch}, r)
	if err != nil {
		return nil, framework.ProcessResult{}, err
	}
	exit, output, err := exec(c)
	records, errRead := readRecords(scratch)
	return records, framework.ProcessResult{Exit: exit, Output: output}, cmp.Or(err, errRead)
}

// readRecords returns the records up to the first that is cut short. Its
// only error is for too many of them.
func readRecords(scratch string) (records []record, err error) {
	data, err := framework.ReadBounded("pytest's record", filepath.Join(scratch, "records.jsonl"), framework.MaxListing)
	if errors.Is(err, framework.ErrTooLarge) {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for r := (record{}); decoder.Decode(&r) == nil; r = (record{}) {
		records = append(records, r)
	}
	return records, nil
}

func (p *tree) List(exec framework.Exec) (framework.Listing, error) {
	records, ended, err := p.ask(exec, request{Mode: "list"})
	var l framework.Listing
	for _, r := range records {
		c := framework.Case{Name: r.Name, File: r.Path, Line: r.Line, Program: p}
		switch r.Event {
		case "test":
			p.tests[r.Name] = r.address
			l.Cases = append(l.Cases, c)
		case "uncollected":
			o := framework.NewOutcome(r.Status, "%s", r.Message)
			c.Settled = &o
			l.Cases = append(l.Cases, c)
		case "listed":
			l.Deselected, p.coverage, p.unsafe = r.Deselected, r.Coverage, r.Unsafe
			p.preload = p.preloadable(exec, r.Preload)
			p.largest = slices.DeleteFunc(r.Largest, func(m string) bool { return !slices.Contains(p.preload, m) })
			return l, nil
		case "usage":
			return framework.Listing{}, fmt.Errorf("%w: pytest refused its arguments:\n%s", framework.ErrUsage, strings.TrimSpace(ended.Output))
		case "no pytest":
			return framework.Listing{}, fmt.Errorf("%s can't import pytest (%s); install it, or pick another interpreter with --python", p.Python, r.Message)
		}
	}
	return framework.Listing{Cases: []framework.Case{framework.Unlisted(p.Name, ended.Exit, ended.Output, err)}}, nil
}

func (p *tree) Command(l framework.Launch) (isolate.Command, error) {
	return p.command(l, request{Mode: "run"})
}

func (p *tree) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	lines, err := readRecords(l.Scratch)
	if err != nil {
		return framework.Unread(l, r.Exit, err)
	}
	started, records := map[string]bool{}, map[string]*framework.Outcome{}
	for _, r := range lines {
		started[r.Name] = true
		if r.Event == "result" {
			o := framework.NewOutcome(r.Status, "%s", r.Message)
			o.Warning, o.Duration, o.Fault = r.Warning, r.Duration.Duration(), r.Fault
			records[r.Name] = &o
		}
	}
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, c := range l.Cases {
		outcomes[i] = framework.Reconcile("pytest", records[c.Name], started[c.Name], r.Exit)
	}
	return outcomes
}

func (p *tree) Progress(line string) (name string, failed, ok bool) {
	if _, name, ok := strings.Cut(line, "[cordon] failed "); ok {
		return name, true, true
	}
	_, name, ok = strings.Cut(line, "[cordon] started ")
	return name, false, ok
}

// Finish has pytest-cov add up and report what all the processes measured.
func (p *tree) Finish(exec framework.Exec) (report string, ok bool, err error) {
	if !p.coverage {
		return "", true, nil
	}
	records, ended, err := p.ask(exec, request{Mode: "coverage"})
	if len(records) == 0 {
		return "", false, fmt.Errorf("combine coverage: %w\n%s", cmp.Or(err, errors.New(ended.Exit.String())), ended.Output)
	}
	return strings.TrimSpace(ended.Output), records[0].Status == result.Passed, err
}
