// Package unittest is the adapter for Python tests that need unittest's own
// loader, since pytest would collect other tests than it does.
//
// Each process is cordon_unittest.py. It gets a request, which is a JSON file, and
// answers with a file of records beside it.
package unittest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
	"github.com/cordon-ci/cordon/suites/internal/pytest"
)

// Framework describes unittest.
var Framework = &framework.Framework{
	Kind: "unittest",
	Traits: framework.Traits{
		SourceTree: true, NeedsNoPath: true, SlowStart: true, PrintsStack: true, JUnitName: framework.SplitAtLastDot,
	},
	Open:     open,
	Replaces: pytest.Framework.Kind,
	Suits:    suits,
}

//go:embed cordon_unittest.py
var script []byte

type tree struct {
	framework.Suite
	script string
	path   []string // sys.path, as discovery left it
}

type request struct {
	Paths   []string `json:"paths"`
	Args    []string `json:"args"`
	Tests   []string `json:"tests"`   // with none, it lists them
	Modules []string `json:"modules"` // theirs, if no others need be loaded
	Path    []string `json:"path"`
	Fatal   []int    `json:"fatal_errors"`
}

type record struct {
	Event, Name, Message string

	Module, File string
	Alone        bool // its module can be loaded without the others
	Path, Files  []string

	Status   result.Status
	Duration result.Seconds
	Fault    int
}

func open(s framework.Suite) (framework.Adapter, error) {
	var err error
	if s.Python, err = framework.FindPython(cmp.Or(s.Python, "python3"), "unittest"); err != nil {
		return nil, err
	}
	modules, err := pytest.Unpack(s.Scratch) // the script uses those that know nothing of pytest
	if err != nil {
		return nil, err
	}
	t := &tree{Suite: s, script: filepath.Join(modules, "cordon_unittest.py")}
	return t, os.WriteFile(t.script, script, 0o600)
}

func (t *tree) command(l framework.Launch, r request) (isolate.Command, error) {
	if r.Args, r.Path, r.Fatal = slices.Concat(t.Args, l.Args), t.path, fault.Codes(); !t.NoTarget {
		r.Paths = t.Paths
	}
	data, err := json.Marshal(r)
	if err != nil {
		return isolate.Command{}, err
	}
	file := filepath.Join(l.Scratch, "request.json")
	// Names made from sets must be the same in every process. The user's own seed wins.
	env := slices.Concat([]string{"PYTHONHASHSEED=0"}, l.Env)
	return isolate.Command{Args: []string{t.Python, "-u", t.script, file}, Env: env, Dir: t.Dir}, os.WriteFile(file, data, 0o600)
}

func (t *tree) List(exec framework.Exec) (framework.Listing, error) {
	scratch, err := os.MkdirTemp(t.Scratch, "list")
	if err != nil {
		return framework.Listing{}, err
	}
	c, err := t.command(framework.Launch{Env: t.Env, Scratch: scratch}, request{})
	if err != nil {
		return framework.Listing{}, err
	}
	exit, output, err := exec(c)
	records, errRead := readRecords(scratch)
	var cases []framework.Case
	for _, r := range records {
		switch r.Event {
		case "test":
			cases = append(cases, framework.Case{Name: r.Name, File: r.File, Program: t, Handle: r})
		case "unloadable":
			cases = append(cases, framework.Case{Name: r.Name, Settled: new(framework.NewOutcome(result.Error, "%s", r.Message))})
		case "listed":
			l, err := framework.Choose(t.Suite, framework.Distinct(cases))
			t.path, l.Files = r.Path, r.Files
			return l, err
		}
	}
	return framework.Listing{Cases: []framework.Case{framework.Unlisted(t.Name, exit, output, cmp.Or(err, errRead))}}, nil
}

func (t *tree) Command(l framework.Launch) (isolate.Command, error) {
	r, alone := request{Tests: framework.Names(l.Cases)}, true
	for _, c := range l.Cases {
		listed := c.Handle.(record)
		if alone = alone && listed.Alone; !slices.Contains(r.Modules, listed.Module) {
			r.Modules = append(r.Modules, listed.Module)
		}
	}
	if !alone {
		r.Modules = nil
	}
	return t.command(l, r)
}

func (t *tree) Judge(l framework.Launch, p framework.ProcessResult) []framework.Outcome {
	lines, err := readRecords(l.Scratch)
	if err != nil {
		return framework.Unread(l, p.Exit, err)
	}
	started, records, endFailure := map[string]bool{}, framework.Records{}, ""
	var blind []string // any test may have been judged by the answer, through a fixture that they share
	for _, r := range lines {
		o := framework.NewOutcome(r.Status, "%s", r.Message)
		switch r.Event {
		case "started":
			started[r.Name] = true
		case "result":
			o.Duration, o.Fault = r.Duration.Duration(), r.Fault
			records.Add(r.Name, o)
		case "end failure":
			endFailure = cmp.Or(endFailure, o.Message)
		case "blind":
			blind = append(blind, r.Message)
		}
	}
	slices.Sort(blind)
	details := result.Details{BlindStatistics: slices.Compact(blind)}
	exit := p.Exit
	if records.AnyRed() && exit.Code == 1 {
		exit = isolate.Exit{} // which is no news of the other tests
	}
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, c := range l.Cases {
		o := framework.Reconcile("unittest", records[c.Name], started[c.Name], exit)
		if !l.Shared() && endFailure != "" && !records.AnyRed() {
			o.Status, o.Message = result.Error, endFailure
		}
		o.EndFailure, o.Details = endFailure, new(details)
		outcomes[i] = o
	}
	return outcomes
}

// Group returns the beginning of the case's name that is its module's.
func (t *tree) Group(c framework.Case) string {
	if listed, _ := c.Handle.(record); strings.HasPrefix(c.Name, listed.Module+".") {
		return listed.Module + "."
	}
	return c.Name
}

func (t *tree) Progress(line string) (name string, failed, ok bool) {
	return framework.PythonProgress(line)
}

func readRecords(scratch string) ([]record, error) {
	return framework.ReadRecords[record]("unittest's record", filepath.Join(scratch, "records.jsonl"))
}
