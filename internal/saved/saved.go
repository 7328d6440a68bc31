// Package saved judges what a checker, or an earlier run, has left in files.
package saved

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
)

// Findings is the judgement on some logs.
type Findings struct {
	Version  int              `json:"version"`
	Findings []result.Finding `json:"findings"`
	// Unchecked says, for each log that can't clear its program, why not.
	Unchecked []string      `json:"unchecked,omitempty"`
	Warnings  []string      `json:"warnings,omitempty"`
	Rules     []result.Rule `json:"rules,omitempty"`
}

// Judge reads the checkers' logs, "-" being stdin, and applies the rules. The
// tool may be empty.
func Judge(paths []string, stdin io.Reader, tool string, set *rules.Set) (*Findings, error) {
	j := &Findings{Version: result.Version, Findings: []result.Finding{}, Rules: set.List()}
	t := tally{j, map[string]*result.Rule{}, map[row][]int{}}
	for i, r := range j.Rules {
		t.rules[r.ID] = &j.Rules[i]
	}
	for _, path := range paths {
		report, err := readLog(path, stdin, tool)
		if err != nil {
			return nil, err
		}
		if report.Unchecked != "" {
			j.Unchecked = append(j.Unchecked, path+": "+report.Unchecked)
		}
		set.Apply(report.Findings)
		for _, f := range report.Findings {
			t.add(path, f)
		}
	}
	j.Rules = slices.DeleteFunc(j.Rules, result.Rule.IsIdleBuiltin)
	return j, nil
}

// tally adds the findings of several logs to one judgement.
type tally struct {
	*Findings
	rules map[string]*result.Rule // by id
	rows  map[row][]int           // positions in the judgement's findings
}

// row is equal for the findings in one kernel that are shown as one.
type row struct {
	bug  result.FindingKey
	size int64
	rule string
}

func (t tally) add(path string, f result.Finding) {
	j := t.Findings
	if rule := t.rules[f.SuppressedBy]; rule != nil {
		rule.Hits += f.Count
		if f.Fatal {
			j.Warnings = append(j.Warnings, fmt.Sprintf("%s: the suppressed %s killed the context, so later kernels went unchecked", path, f))
		}
	}
	if caution := rules.Caution(f); caution != "" {
		j.Warnings = append(j.Warnings, caution)
	}
	key := row{finding.Place(&f), f.Size, f.SuppressedBy}
	for _, i := range t.rows[key] {
		if finding.SameKernel(&j.Findings[i], &f) {
			j.Findings[i].Count += f.Count
			return
		}
	}
	t.rows[key], j.Findings = append(t.rows[key], len(j.Findings)), append(j.Findings, f)
}

// Clean reports whether nothing is left to look into.
func (j *Findings) Clean() bool { return len(result.Open(j.Findings))+len(j.Unchecked) == 0 }

// WriteJSON writes j.
func (j *Findings) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(j)
}

func readLog(path string, stdin io.Reader, tool string) (check.Report, error) {
	if path == "-" {
		return checkers.All.ReadLog(stdin, tool)
	}
	f, err := os.Open(path)
	if err != nil {
		return check.Report{}, err
	}
	defer f.Close()
	return checkers.All.ReadLog(f, tool)
}

// Collect returns the findings in a run's folder, a JSON report or a log.
func Collect(path string, stdin io.Reader) (findings []result.Finding, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		run, err := journal.Load(path)
		if err != nil {
			return nil, err
		}
		for _, t := range run.Tests {
			findings = append(findings, t.Findings...)
		}
		for _, i := range run.Incidents {
			findings = append(findings, i.Findings...)
		}
		return findings, nil
	}
	if strings.HasSuffix(path, ".json") {
		earlier, err := result.ReadJSON(path)
		if err != nil {
			return nil, err
		}
		return earlier.AllFindings(), nil
	}
	report, err := readLog(path, stdin, "")
	return report.Findings, err
}
