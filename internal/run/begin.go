package run

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/dispatch"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
)

// begin opens the journal, and returns the driver that will fill it.
func (s *session) begin(p *plan.Plan, checks *Checks) (*driver, error) {
	for _, t := range p.Tests {
		s.exempt(t)
	}
	if err := s.withdrawUnwritten(); err != nil {
		return nil, err
	}
	h := journal.Header{
		Info: s.info(p), Command: s.Command, Digest: p.Digest(), Repeating: s.Config.Repeating(),
		Gates: p.Gates(s.Config, checks.Baseline), Version: journal.Version, Tests: len(p.Tests),
	}
	if len(s.tools()) > 0 {
		h.Rules = checks.Rules.List()
	}
	var r *recorder
	var err error
	if s.Config.Resume {
		r, err = reopenJournal(s.Config.Out, h, p)
	} else {
		r, err = createJournal(s.Config.Out, h, p)
	}
	if err != nil {
		return nil, err
	}
	if !s.Task {
		r.MarkLast()
	}
	s.executor.Logs, h.Info.Dir = filepath.Join(r.Dir, journal.LogsDir), r.Dir
	s.executor.KeepTmp = s.Config.KeepTmp || journal.InHome(r.Dir) // CI uploads the folder of --out
	s.Console.Header(secret.Masked(p.Secrets, h.Info), len(p.Tests))
	for _, w := range s.listingWarnings() {
		s.Console.Notice("warning: " + w) // while there is time to stop the run
		r.add(journal.Event{Warning: w})
	}
	for _, w := range slices.Concat(s.warnings, p.Warnings) {
		r.add(journal.Event{Warning: w})
	}
	for _, w := range slices.Concat(p.Risks, coreDumpRisks(p.Tests)) {
		r.add(journal.Event{Warning: w.Text, Risk: w.Risk})
	}
	if err := p.Empty(); err != nil {
		r.add(journal.Event{Problem: new(result.ProblemOf(err))})
	}
	return s.newDriver(dispatch.New(s.options(), p.Tests, r.record.Result), r, len(p.Tests)), nil
}

func (s *session) newDriver(dispatcher *dispatch.Dispatcher, r *recorder, tests int) *driver {
	d := &driver{
		session: s, dispatcher: dispatcher, journal: r,
		estimate: newEstimate(dispatcher.Unjudged(), s.history, s.sharesProcesses()), tests: tests,
		running: make([]*process, len(s.slots)), ended: make(chan report), wanting: make(chan dispatch.Wants),
	}
	d.keep = d.record
	return d
}

// listingWarnings returns each once, though a matrix lists its suite many times.
func (s *session) listingWarnings() (warnings []string) {
	for _, source := range s.sources {
		for _, w := range source.Listing.Warnings {
			if w = source.Name + ": " + w; !slices.Contains(warnings, w) {
				warnings = append(warnings, w)
			}
		}
	}
	return warnings
}

// coreDumpRisks warns of each suite in which the config turns CUDA's core dumps on.
// cordon removes such variables only where they are inherited.
func coreDumpRisks(tests []*plan.Test) (risks []result.Warning) {
	for _, t := range tests {
		env := slices.Concat(t.Source.Env, t.Env)
		name := gpu.CoreDumpSwitch(func(name string) string { return check.Getenv(env, name) })
		if name == "" {
			continue
		}
		text := fmt.Sprintf("suite %s has tests that run with %s, so one whose kernel faults may see no error and exit with 0", t.Source.Name, name)
		if w := (result.Warning{Risk: result.CoreDumps, Text: text}); !slices.Contains(risks, w) {
			risks = append(risks, w)
		}
	}
	return risks
}

// Info returns what is known of a run of p before it is given a machine.
func (r *Request) Info(p *plan.Plan) result.Info {
	info := result.Info{
		Cordon: r.Version, Started: r.Started, Profile: r.Config.Profile, Deselected: p.Deselected,
		Tools: r.Config.Tools, Sanitize: string(r.Config.Sanitize), FlakyFails: r.Config.FailFlaky, Shard: p.Shard,
	}
	info.Host, _ = os.Hostname()
	info.Root, _ = os.Getwd()
	if commit, err := exec.Command("git", "rev-parse", "HEAD").Output(); err == nil {
		info.Commit = strings.TrimSpace(string(commit))
	}
	return info
}

func (s *session) info(p *plan.Plan) result.Info {
	info := s.Info(p)
	info.Jobs, info.Driver = s.executor.Jobs, s.machine.Driver
	for _, d := range s.machine.Devices {
		info.GPUs = append(info.GPUs, d.GPU)
	}
	note := func(text string) {
		if !slices.Contains(info.Notes, text) {
			info.Notes = append(info.Notes, text)
		}
	}
	if !s.executor.HasGPUs {
		note(s.noGPUNote())
	} else if err := s.machine.Listen(); err != nil {
		note(fmt.Sprintf("can't listen for Xid events (%v), so a fault that a test never checks for may go unseen", err))
	}
	if len(s.Unset) > 0 {
		note("tests do not inherit " + strings.Join(s.Unset, ", ") + ", since CUDA's core dumps hide faults")
	}
	s.describeChecks(&info)
	info.Notes = append(info.Notes, s.suiteNotes()...)
	return info
}

func (s *session) noGPUNote() string {
	var lost []string
	if s.wantsGuard() {
		lost = append(lost, "the guard")
	}
	if s.Config.Sanitize != "" {
		lost = append(lost, "--sanitize")
	}
	if len(lost) == 0 {
		return "running without a GPU: " + s.machine.Absent
	}
	return "running without a GPU, and so without " + strings.Join(lost, " or ") + ": " + s.machine.Absent
}

// suiteNotes says each thing once, after the names of the suites of which it is true.
func (s *session) suiteNotes() (notes []string) {
	suites := map[string][]string{}
	for _, source := range s.sources {
		for _, text := range append([]string{s.executor.Starting(source)}, source.Listing.Notes...) {
			if text == "" || slices.Contains(suites[text], source.Name) {
				continue
			}
			if suites[text] = append(suites[text], source.Name); len(suites[text]) == 1 {
				notes = append(notes, text)
			}
		}
	}
	for i, text := range notes {
		notes[i] = strings.Join(suites[text], ", ") + ": " + text
	}
	return notes
}
