package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// The notebook is a checker that exists to show that a row in the table is all
// that a new one needs. It watches every attempt. A process reports a bug by a
// line "NOTE: function", in its output or in the file that $NOTEBOOK names.
func init() {
	if os.Getenv("WITH_NOTEBOOK") == "" {
		return
	}
	checkers.All = slices.Insert(checkers.All, 0, check.Checker{
		Name:    "notebook",
		Tools:   []check.Tool{{Name: "notes", Joins: func(result.Conditions) bool { return true }}},
		Kinds:   []check.Kind{{Name: "note"}},
		Find:    func(context.Context, check.Settings) (check.Installed, error) { return notebook{}, nil },
		ReadLog: func(log io.Reader, _ string) (check.Report, error) { return readNotes(log), nil },
	})
}

type notebook struct{ file string }

func (notebook) String() string             { return "built in" }
func (notebook) Describe(info *result.Info) { info.Notes = append(info.Notes, "taking notes") }
func (notebook) ForbidsFork() string        { return "" }

func (notebook) Watch(_ string, _ result.Conditions, scratch string) check.Watch {
	return notebook{filepath.Join(scratch, "notes")}
}

func (n notebook) Prepare(c isolate.Command) (isolate.Command, error) {
	c.Env = append(c.Env, "NOTEBOOK="+n.file)
	return c, os.WriteFile(n.file, nil, 0o600)
}

func (n notebook) Read(e *check.Evidence) {
	notes, err := os.ReadFile(n.file)
	report := readNotes(strings.NewReader(string(notes) + e.Output))
	if err != nil {
		report.Unchecked = "the notebook is lost"
	}
	e.Add(report)
}

func readNotes(log io.Reader) check.Report {
	var folder finding.Folder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if function, ok := strings.CutPrefix(lines.Text(), "NOTE: "); ok {
			folder.Add(&result.Finding{Tool: "notes", Kind: "note", Count: 1, Summary: lines.Text(), Host: []result.Frame{{Func: function}}}, 0)
		}
	}
	findings := folder.Findings()
	return check.Report{Findings: findings, Absent: findings == nil}
}
