// Package pytest is the adapter for trees of Python tests.
//
// It runs pytest through the plugin in cordon_pytest. Each process gets a
// request, which is a JSON file, and answers with a file of records beside it.
package pytest

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes pytest.
var Framework = &framework.Framework{
	Kind: "pytest",
	Traits: framework.Traits{
		SourceTree: true, NeedsNoPath: true, SlowStart: true, PrintsStack: true, VolatileNames: true, OutlastsFailures: true,
		Interpreter:      "python",
		TestFiles:        []string{"test_*.py", "*_test.py"},
		ProjectFiles:     []string{"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"},
		DependencyMarker: "dependency",
		TempFolders:      "pytest-of-*/pytest-0",
		Flags: strings.Fields(`
			--deselect= --ignore= --ignore-glob= --doctest-modules --doctest-glob= --runxfail --pyargs
			--continue-on-collection-errors --confcutdir= --noconftest --assert= --cache-clear
			-p= -o= --override-ini= --config-file= --rootdir= --import-mode= --strict-markers --strict-config
			-W= --disable-warnings -r= --tb= -l --showlocals --full-trace --no-header --capture= --log-level= --log-cli-level=
			--disable-pytest-warnings --show-capture= --setup-show
			--cov= --cov-report= --cov-config= --cov-fail-under= --cov-branch --no-cov --cov-append --cov-context=
			--reruns= --reruns-delay= --timeout-method= --asyncio-mode=
			--pdb --trace --pdbcls=`),
		PackageFlag:   "--pyargs",
		JUnitName:     junitName,
		DebuggerFlags: []string{"--pdb", "--trace"},
		ConfigFiles:   []string{"*.ini", "*.toml", "setup.cfg"},
	},
	Open:             open,
	Recognize:        recognize,
	Configured:       configured,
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

// junitName takes the class from the file and the classes in a node id.
func junitName(nodeID string) (class, name string) {
	address, _, _ := strings.Cut(nodeID, "[")
	parts := strings.Split(address, "::")
	parts[0] = strings.ReplaceAll(strings.TrimSuffix(parts[0], ".py"), "/", ".")
	last := len(parts) - 1
	return strings.Join(parts[:last], "."), parts[last] + nodeID[len(address):]
}

// plugin runs pytest for us, so that the user has nothing to install.
//
//go:embed cordon_pytest/*.py
var plugin embed.FS

// tree is a tree of Python tests.
type tree struct {
	framework.Suite
	tests     map[string]address // by name
	coverage  bool               // pytest-cov is measuring
	snapshots bool               // syrupy would fail the session for one that is unused
	skipped   []string           // the files that every process is to see skipped
	unsafe    string             // why a parent can't fork once it has collected
	preload   []string           // the packages that it may import instead, by size
	parents   framework.Parents
	writers   sync.Map // by path, the test after which a file was first written
}

func open(s framework.Suite) (framework.Adapter, error) {
	var err error
	if s.Python, err = FindPython(s.Python); err != nil {
		return nil, err
	}
	if _, err := Unpack(s.Scratch); err != nil {
		return nil, fmt.Errorf("unpack the pytest plugin: %w", err)
	}
	return &tree{Suite: s, tests: map[string]address{}, parents: framework.Parents{Fork: framework.AfterCollecting, Wait: true, AnySlot: true}}, nil
}

func (p *tree) List(exec framework.Exec) (framework.Listing, error) {
	began := time.Now()
	records, ended, err := p.ask(exec, request{Mode: "list"})
	var markings []marking
	var l framework.Listing
	var raised []string
	names := framework.Namer{}
	for _, r := range records {
		c := framework.Case{Name: r.Name, File: r.Path, Line: r.Line, Program: p}
		switch r.Event {
		case "marks":
			markings = append(markings, r.Marks.marking(time.Since(began)))
		case "test":
			c.Markers, c.Needs = markings[r.Marked].markers, markings[r.Marked].needs
			c.Name = names.Unique(r.NodeID)
			r.Name = c.Name
			p.tests[c.Name] = r.address
			l.Cases = append(l.Cases, c)
		case "uncollected":
			o := framework.NewOutcome(r.Status, "%s", r.Message)
			p.adviseOnImport(&o)
			c.Settled = &o
			l.Cases = append(l.Cases, c)
		case "warning":
			l.Warnings = append(l.Warnings, r.Message)
		case "snapshots":
			p.snapshots = true
		case "unwritten":
			l.Unwritten = append(l.Unwritten, r.Message)
		case "raised":
			raised = append(raised, oneLine(r.Message))
		case "argument":
			l.Args = append(l.Args, r.Message)
		case "refused":
			return framework.Listing{}, fmt.Errorf("%w: %s", framework.ErrUsage, r.Message)
		case "listed":
			l.Notes = collectingRaised(raised)
			l.Files = r.Libraries
			l.Deselected, p.coverage, p.skipped = r.Deselected, r.Coverage, r.Skipped
			for i := range l.Cases {
				l.Cases[i].Files = r.Files
			}
			if p.Launcher.Used() { // whose ranks are never forked
				return l, nil
			}
			return l, p.settleParents(r)
		case "usage":
			return framework.Listing{}, fmt.Errorf("%w: pytest refused its arguments:\n%s", framework.ErrUsage, strings.TrimSpace(ended.Output))
		case "no pytest":
			return framework.Listing{}, fmt.Errorf("%s can't import pytest (%s); install it, or pick another interpreter with --python", p.Python, r.Message)
		}
	}
	unlisted := framework.Unlisted(p.Name, ended.Exit, ended.Output, err)
	p.adviseOnImport(unlisted.Settled)
	return framework.Listing{Cases: []framework.Case{unlisted}}, nil
}

func (p *tree) Command(l framework.Launch) (isolate.Command, error) {
	return p.command(l, request{Mode: "run", Fed: l.Fed, Enough: l.Enough.Seconds(), MaxFail: l.MaxFail, Slowdown: l.Slowdown, Skipped: p.skipped})
}

func (p *tree) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	lines, err := readRecords(l.Scratch)
	if err != nil {
		return framework.Unread(l, r.Exit, err)
	}
	doubts, endFailure := map[string]string{}, ""
	started, records := map[string]bool{}, map[string]*framework.Outcome{}
	for _, r := range lines {
		started[r.Name] = true
		if r.Doubt != "" {
			doubts[r.Name] = r.Doubt
		}
		if r.Event == "end failure" {
			endFailure = cmp.Or(endFailure, framework.NewOutcome(result.Error, "%s", r.Message).Message)
		}
		if r.Event == "result" {
			o := framework.NewOutcome(r.Status, "%s", r.Message)
			o.Duration, o.Fault = r.Duration.Duration(), r.Fault
			records[r.Name] = &o
		}
	}
	remarks := p.remarksOf(lines)
	outcomes := make([]framework.Outcome, len(l.Cases))
	for i, c := range l.Cases {
		outcomes[i] = framework.Reconcile("pytest", records[c.Name], started[c.Name], r.Exit)
		outcomes[i].EndFailure = endFailure
		if !l.Shared() && endFailure != "" && outcomes[i].Status == result.XFailed { // its mark made pytest excuse that too
			outcomes[i].Status, outcomes[i].Message = result.Error, endFailure
		}
		outcomes[i].Warning, outcomes[i].UnstableID = doubts[c.Name], doubts[c.Name] != ""
		remarks[c.Name].addTo(&outcomes[i])
		recognizeTimeout(&outcomes[i], r)
		adviseOnSlowSetUp(&outcomes[i])
		adviseOnHelper(&outcomes[i])
		p.adviseOnImport(&outcomes[i])
	}
	return outcomes
}

// Group returns the part of the case's node id that names its file.
func (p *tree) Group(c framework.Case) string { return strings.SplitAfterN(c.Name, "::", 2)[0] }

func (p *tree) Offer(c framework.Case) []byte {
	offer, _ := json.Marshal(p.tests[c.Name]) // which has only strings and numbers
	return offer
}

func (p *tree) Progress(line string) (name string, failed, ok bool) {
	return framework.PythonProgress(line)
}
