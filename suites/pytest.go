package suites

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
)

// plugin runs pytest for us, so that the user has nothing to install.
//
//go:embed cordon_pytest/*.py
var plugin embed.FS

// pytest is a tree of Python tests.
type pytest struct {
	Suite
	tests    map[string]pytestTest // by name
	coverage bool                  // pytest-cov is measuring
	unsafe   string                // why a parent can't fork once it has collected
	preload  []string              // the modules that it can import instead, in order
	largest  []string              // the same, by size
}

// pytestTest is how the plugin finds a test again in another process.
type pytestTest struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Ordinal and Siblings place it among its function's parameter sets, for
	// ids that differ between processes.
	Ordinal  int `json:"ordinal"`
	Siblings int `json:"siblings"`
}

// pytestRequest is the plugin's one argument. Its fields are described there.
type pytestRequest struct {
	Mode    string       `json:"mode"`
	Args    []string     `json:"args"`
	Shared  string       `json:"shared"`
	Tests   []pytestTest `json:"tests,omitempty"`
	Preload []string     `json:"preload,omitempty"`
}

// pytestRecord is a line of the file that the plugin writes beside the request.
type pytestRecord struct {
	Event string
	pytestTest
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

func openPytest(s Suite) (Adapter, error) {
	var err error
	if s.Python, err = FindPython(s.Python); err != nil {
		return nil, err
	}
	if err := os.CopyFS(s.Scratch, plugin); err != nil {
		return nil, fmt.Errorf("unpack the pytest plugin: %w", err)
	}
	return &pytest{Suite: s, tests: map[string]pytestTest{}}, nil
}

func (p *pytest) command(l Launch, r pytestRequest) (isolate.Command, error) {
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
func (p *pytest) ask(exec Exec, r pytestRequest) ([]pytestRecord, ProcessResult, error) {
	scratch, err := os.MkdirTemp(p.Scratch, r.Mode)
	if err != nil {
		return nil, ProcessResult{}, err
	}
	// An empty TMPDIR lets the plugin see whether collecting leaves files there.
	tmp := filepath.Join(scratch, "tmp")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, ProcessResult{}, err
	}
	c, err := p.command(Launch{Env: append(slices.Clone(p.Env), "TMPDIR="+tmp), Scratch: scratch}, r)
	if err != nil {
		return nil, ProcessResult{}, err
	}
	exit, output, err := exec(c)
	records, errRead := readPytestRecords(scratch)
	return records, ProcessResult{Exit: exit, Output: output}, cmp.Or(err, errRead)
}

// readPytestRecords returns the records up to the first that is cut short. Its
// only error is for too many of them.
func readPytestRecords(scratch string) (records []pytestRecord, err error) {
	data, err := readBounded("pytest's record", filepath.Join(scratch, "records.jsonl"), maxListing)
	if errors.Is(err, errTooLarge) {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for r := (pytestRecord{}); decoder.Decode(&r) == nil; r = (pytestRecord{}) {
		records = append(records, r)
	}
	return records, nil
}

func (p *pytest) List(exec Exec) (Listing, error) {
	records, remains, err := p.ask(exec, pytestRequest{Mode: "list"})
	var l Listing
	for _, r := range records {
		c := Case{Name: r.Name, File: r.Path, Line: r.Line, Program: p}
		switch r.Event {
		case "test":
			p.tests[r.Name] = r.pytestTest
			l.Cases = append(l.Cases, c)
		case "uncollected":
			o := outcome(r.Status, "%s", r.Message)
			c.Settled = &o
			l.Cases = append(l.Cases, c)
		case "listed":
			l.Deselected, p.coverage, p.unsafe = r.Deselected, r.Coverage, r.Unsafe
			p.preload = p.preloadable(exec, r.Preload)
			p.largest = slices.DeleteFunc(r.Largest, func(m string) bool { return !slices.Contains(p.preload, m) })
			return l, nil
		case "usage":
			return Listing{}, fmt.Errorf("%w: pytest refused its arguments:\n%s", ErrUsage, strings.TrimSpace(remains.Output))
		case "no pytest":
			return Listing{}, fmt.Errorf("%s can't import pytest (%s); install it, or pick another interpreter with --python", p.Python, r.Message)
		}
	}
	return Listing{Cases: []Case{unlisted(p.Name, remains.Exit, remains.Output, err)}}, nil
}

func (p *pytest) Command(l Launch) (isolate.Command, error) {
	return p.command(l, pytestRequest{Mode: "run"})
}

func (p *pytest) Judge(l Launch, r ProcessResult) []Outcome {
	lines, err := readPytestRecords(l.Scratch)
	if err != nil {
		return unread(l, r.Exit, err)
	}
	started, records := map[string]bool{}, map[string]*Outcome{}
	for _, r := range lines {
		started[r.Name] = true
		if r.Event == "result" {
			o := outcome(r.Status, "%s", r.Message)
			o.Warning, o.Duration, o.Fault = r.Warning, r.Duration.Duration(), r.Fault
			records[r.Name] = &o
		}
	}
	outcomes := make([]Outcome, len(l.Cases))
	for i, c := range l.Cases {
		outcomes[i] = reconcile("pytest", records[c.Name], started[c.Name], r.Exit)
	}
	return outcomes
}

func (p *pytest) Progress(line string) (name string, failed, ok bool) {
	if _, name, ok := strings.Cut(line, "[cordon] failed "); ok {
		return name, true, true
	}
	_, name, ok = strings.Cut(line, "[cordon] started ")
	return name, false, ok
}

// Finish has pytest-cov add up and report what all the processes measured.
func (p *pytest) Finish(exec Exec) (report string, ok bool, err error) {
	if !p.coverage {
		return "", true, nil
	}
	records, remains, err := p.ask(exec, pytestRequest{Mode: "coverage"})
	if len(records) == 0 {
		return "", false, fmt.Errorf("combine coverage: %w\n%s", cmp.Or(err, errors.New(remains.Exit.String())), remains.Output)
	}
	return strings.TrimSpace(remains.Output), records[0].Status == result.Passed, err
}
