package result

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Version is the version of the JSON report's format.
const Version = 1

// Run is everything known of a run, or of several merged. Every report is
// made from one.
type Run struct {
	Version  int      `json:"version"`
	ExitCode ExitCode `json:"exit_code"`
	Info
	Duration  Seconds        `json:"duration_s"`
	Problems  []Problem      `json:"problems,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	Risks     []Risk         `json:"risks,omitempty"` // of those warnings that could hide a failure
	Hints     []string       `json:"hints,omitempty"` // what the results suggest: the matrix value a failure follows, a faster mode
	Incidents []Incident     `json:"incidents,omitempty"`
	Rules     []Rule         `json:"rules,omitempty"`
	Gone      []Finding      `json:"gone,omitempty"` // in the baseline, and not seen when their tests ran again
	Guard     *GuardCoverage `json:"guard,omitempty"`
	Kernels   []Kernel       `json:"kernels,omitempty"`
	// Unattributed is the excused findings of batches, which no one test owns.
	Unattributed []Finding `json:"unattributed,omitempty"`
	Tests        []Result  `json:"tests"`
}

// Info is what a run was made on and with. Nothing in it comes from the
// inherited environment, which may hold secrets.
type Info struct {
	Cordon     string    `json:"cordon"` // its version
	Started    time.Time `json:"started"`
	Host       string    `json:"host"`
	Root       string    `json:"root"` // the folder that cordon was called in
	Dir        string    `json:"dir"`  // the run's folder
	Commit     string    `json:"commit,omitempty"`
	Profile    string    `json:"profile,omitempty"`
	Jobs       int       `json:"jobs"`
	Deselected int       `json:"deselected,omitempty"`
	Driver     string    `json:"driver,omitempty"`
	GPUs       []GPU     `json:"gpus"`
	Sanitizer  string    `json:"sanitizer,omitempty"` // its version
	Tools      []string  `json:"tools,omitempty"`
	Sanitize   string    `json:"sanitize,omitempty"` // which kernels it was to check: changed or each
	Notes      []string  `json:"notes,omitempty"`    // for the header: why there is no GPU, that pools are off, how pytest starts
	FlakyFails bool      `json:"flaky_fails,omitempty"`
	Shard      *Shard    `json:"shard,omitempty"`
}

// GPU is a device, or a MIG slice of one.
type GPU struct {
	UUID   string `json:"uuid"`
	Name   string `json:"name"`
	Memory int64  `json:"memory_bytes"`
}

// Shard says which part of a larger selection a run took.
type Shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	Plan  string `json:"plan"` // a digest of the whole division, equal in shards that belong together
}

// Problem is something that decides the exit code and is no test's result:
// an interrupt, a lost GPU, too few tests.
type Problem struct {
	Code    ExitCode `json:"code"`
	Message string   `json:"message"`
}

func (p Problem) Error() string { return p.Message }

// Problemf returns a Problem as an error.
func Problemf(code ExitCode, format string, args ...any) error {
	return Problem{code, fmt.Sprintf(format, args...)}
}

// Usage marks err as a mistake in the flags or the config.
func Usage(err error) error { return Problemf(ExitUsage, "%v", err) }

// ProblemOf returns the Problem in err. Any other error is the environment's fault.
func ProblemOf(err error) Problem {
	p := Problem{Code: ExitEnvironment}
	errors.As(err, &p)
	p.Message = err.Error()
	return p
}

// Incident is a GPU fault or finding that no one test could be blamed for.
type Incident struct {
	Message  string    `json:"message"`
	Suspects []string  `json:"suspects"` // ids
	Findings []Finding `json:"findings,omitempty"`
	Log      string    `json:"log,omitempty"`
	Repro    string    `json:"repro,omitempty"` // a shell line that runs the suspects together
	// Warning is set for an Xid that may be another user's or a deliberate
	// device assert. Any other incident fails the run.
	Warning bool `json:"warning,omitempty"`
}

// Rule is a suppression rule and the use that a run made of it.
type Rule struct {
	ID      string `json:"id"`
	Reason  string `json:"reason"`
	Link    string `json:"link,omitempty"`
	Action  string `json:"action"`
	Expires string `json:"expires,omitempty"` // as 2027-06-30
	Expired bool   `json:"expired,omitempty"`
	Soon    bool   `json:"expires_soon,omitempty"`
	Where   string `json:"where"`             // file:line
	Hits    int    `json:"hits"`              // reports that it hid
	Builtin bool   `json:"builtin,omitempty"` // it ships with cordon, and is listed only if it has hits
}

// IsIdleBuiltin reports whether the rule is one of cordon's own, and hid nothing.
func (r Rule) IsIdleBuiltin() bool { return r.Builtin && r.Hits == 0 }

// ExitCode is how a run ends. The values are pytest's.
type ExitCode int

// The exit codes.
const (
	ExitOK          ExitCode = 0
	ExitFailed      ExitCode = 1
	ExitInterrupted ExitCode = 2
	ExitEnvironment ExitCode = 3
	ExitUsage       ExitCode = 4
	ExitNoTests     ExitCode = 5
)

// Worse returns whichever of c and other takes precedence.
func (c ExitCode) Worse(other ExitCode) ExitCode {
	order := []ExitCode{ExitOK, ExitNoTests, ExitFailed, ExitInterrupted, ExitEnvironment, ExitUsage}
	if slices.Index(order, other) > slices.Index(order, c) {
		return other
	}
	return c
}

// ByID returns the run's results by their ids.
func (r *Run) ByID() map[string]*Result {
	results := make(map[string]*Result, len(r.Tests))
	for i := range r.Tests {
		results[r.Tests[i].ID] = &r.Tests[i]
	}
	return results
}

// Counts returns how many tests have each status.
func (r *Run) Counts() map[Status]int {
	counts := map[Status]int{}
	for i := range r.Tests {
		counts[r.Tests[i].Status]++
	}
	return counts
}

// Fails reports whether a test with this status fails this run.
func (i *Info) Fails(s Status) bool {
	return s.Red() || s == Flaky && i.FlakyFails
}
