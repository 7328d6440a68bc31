// Package journal keeps a run's record on disk: one JSON object a line, the
// whole plan first, then each event as it happens. Every report, merge and
// resume is a function of journals.
package journal

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// Version is the version of the journal's format. Adding a field or a kind of
// event does not change it: readers pass over what they don't know.
const Version = 1

// Header is a journal's first line.
type Header struct {
	Version   int           `json:"cordon_journal"`
	Info      result.Info   `json:"info"`
	Command   []string      `json:"command"`           // cordon's arguments
	Secrets   []string      `json:"secrets,omitempty"` // the variables that stand for secrets there, as ${NAME}
	Digest    string        `json:"digest"`            // of the tests and their files
	Tests     int           `json:"tests"`             // how many Test events follow
	Repeating bool          `json:"repeating,omitempty"`
	Rules     []result.Rule `json:"rules,omitempty"`
	Gates     verdict.Gates `json:"gates"`
	Array     *Array        `json:"array,omitempty"` // if the tests are run by tasks on Slurm
}

// Event is a later line. One field is set, and ID where that is about a test.
type Event struct {
	ID               string                    `json:"id,omitempty"`
	Test             *result.Test              `json:"test,omitempty"`
	Late             bool                      `json:"late,omitempty"` // beside Test, if it was found only during the run
	Started          bool                      `json:"started,omitempty"`
	Attempt          *result.Attempt           `json:"attempt,omitempty"`   // one that settled nothing yet
	Result           *result.Result            `json:"result,omitempty"`    // with every attempt, and an empty Test
	Repro            string                    `json:"repro,omitempty"`     // beside Result, a line to paste in place of the plan's
	Diagnosis        string                    `json:"diagnosis,omitempty"` // for a test that has its result, in place of its own
	PossibleIncident *verdict.PossibleIncident `json:"sighting,omitempty"`
	Unattributed     []result.Finding          `json:"unattributed,omitempty"`
	Kernels          []result.Kernel           `json:"kernels,omitempty"` // before any result names them; one may come again, with its Wanted
	Warning          string                    `json:"warning,omitempty"`
	Risk             result.Risk               `json:"risk,omitempty"` // beside Warning, if that could hide a failure
	Hint             string                    `json:"hint,omitempty"`
	Coverage         *result.CodeCoverage      `json:"coverage,omitempty"`
	Problem          *result.Problem           `json:"problem,omitempty"`
	// Resumed begins another try at what has no verdict. The problems that
	// stopped the last one no longer count.
	Resumed *result.Info    `json:"resumed,omitempty"`
	Ended   *result.Seconds `json:"ended,omitempty"` // after this long
}

// Writer appends to a journal, which it holds locked.
type Writer struct {
	Dir     string
	Secrets *secret.Set // masked in all that is written
	file    *os.File
	err     error
}

// Begin writes the header and the plan.
func (w *Writer) Begin(h Header, tests []*result.Test) error {
	h.Version, h.Tests = Version, len(tests)
	h.Command, h.Secrets = w.Secrets.Refer(h.Command)
	buffered := bufio.NewWriter(w.file)
	encoder := json.NewEncoder(buffered)
	w.note(encoder.Encode(secret.Masked(w.Secrets, h)))
	for _, t := range tests {
		w.note(encoder.Encode(Event{Test: secret.Masked(w.Secrets, t)}))
	}
	w.note(buffered.Flush())
	return w.err
}

// Append writes one event, which then survives the death of this process.
// After an error it writes nothing more, and returns that error.
func (w *Writer) Append(e Event) error {
	if w.err == nil {
		w.note(json.NewEncoder(w.file).Encode(secret.Masked(w.Secrets, e)))
	}
	if e.Resumed != nil {
		os.Remove(supersededMark(w.Dir)) // it is the folder's latest run again
	}
	return w.err
}

func (w *Writer) note(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("write the journal: %w", err)
	}
}

// Close releases the journal.
func (w *Writer) Close() error { return w.file.Close() }
