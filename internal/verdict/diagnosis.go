package verdict

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Symptom is how a test faulted or crashed. It is zero if the test did neither.
type Symptom struct {
	Fault   string // the CUDA error's name, be it only printed
	Xid     int
	Crashed bool
	Signal  int // that it crashed with, if known
}

// SymptomOf returns the symptom that a test's own attempts show.
func SymptomOf(attempts []result.Attempt) Symptom {
	s, _ := symptom(attempts)
	return s
}

// symptom also returns the attempt that shows it.
func symptom(attempts []result.Attempt) (s Symptom, in result.Attempt) {
	for _, a := range attempts {
		switch {
		case a.Changes.Has(result.Batch), a.Screening != nil, !isTry(a), hitUnderMPS(a), a.Void != "":
		case a.Fault != "":
			return Symptom{Fault: a.Fault}, a
		case a.PrintedFault != "":
			return Symptom{Fault: a.PrintedFault}, a
		case a.Status == result.Crashed:
			s, in = Symptom{Crashed: true, Signal: a.Signal}, a
		case a.AloneOnGPU() && a.FaultXid() != 0:
			s, in = Symptom{Xid: a.FaultXid()}, a
		}
	}
	return s, in
}

func headline(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return line
}

// diagnose asks for a run that may name the kernel behind a failure.
func (q *inquiry) diagnose(r result.Result) {
	tries, done := q.allTries(), q.diagnoses()
	if !q.Diagnose || q.ExpectFault || !r.Status.Red() || len(result.Open(r.Findings)) > 0 || len(tries) == 0 {
		return
	}
	under := func(tool result.Tool) { q.ask(q.underTool(result.Diagnose, tool).after(tries[len(tries)-1])) }
	blocking := result.Tool{Options: result.SetOf(result.Blocking)}
	switch {
	case SymptomOf(tries) == Symptom{}:
		if len(done) == 0 && q.UninitializedTool != "" && failsOtherwiseScreened(tries) {
			under(result.Tool{ToolName: q.UninitializedTool})
		}
	case len(done) == 0 && q.FaultTool != "":
		under(result.Tool{ToolName: q.FaultTool})
	case len(done) == 0, len(done) == 1 && toolWasBlind(done[0]):
		under(blocking)
	}
}

func (q *inquiry) diagnoses() []result.Attempt {
	return q.where(func(a result.Attempt) bool { return a.Purpose == result.Diagnose })
}

func toolWasBlind(a result.Attempt) bool {
	return a.ToolName != "" && a.Unchecked != "" && len(a.Findings) == 0
}

// failsOtherwiseScreened reports whether a test fails under the screen and without,
// but not in the same words. Its result may come from memory that nothing wrote.
func failsOtherwiseScreened(tries []result.Attempt) bool {
	plain := tries[len(tries)-1]
	return plain.Screening == nil && plain.Status == result.Failed && slices.ContainsFunc(tries, func(a result.Attempt) bool {
		return a.Screening != nil && a.Status == result.Failed && withoutAddresses(a.Message) != withoutAddresses(plain.Message)
	})
}

// Undiagnosed says of a result that the diagnosis which it asked for was not made.
func Undiagnosed(r result.Result, diagnosis result.Conditions) result.Result {
	r.Diagnosis = "not run again under " + means(diagnosis) + ", since other tests that failed in the same way already were"
	return r
}

// means names what a diagnosis runs under. A journal may hold one that doesn't say.
func means(diagnosis result.Conditions) string {
	if diagnosis.Options.Has(result.Blocking) {
		return "CUDA_LAUNCH_BLOCKING=1"
	}
	return cmp.Or(diagnosis.ToolName, "the sanitizer")
}

// applyDiagnosis adds what the last diagnosis showed. It leaves the status alone.
func (q *inquiry) applyDiagnosis(r *result.Result) {
	done := q.diagnoses()
	if len(done) == 0 {
		return
	}
	a := done[len(done)-1]
	how := means(a.Conditions)
	if a.ToolName != "" && a.ToolName == q.UninitializedTool {
		if reads := result.Open(bugsIn(a)); len(reads) > 0 {
			r.Diagnosis = fmt.Sprintf("%s, found under %s because its result changes when unwritten memory is filled", reads[0].WithRanks(), how)
			r.Findings = append(r.Findings, reads...)
		}
		return
	}
	// Harmless API errors are common, and no cause of a fault.
	culprits := slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.Fatal })
	switch {
	case len(culprits) > 0:
		r.Diagnosis = fmt.Sprintf("%s, found by running it again under %s", culprits[0].WithRanks(), how)
		r.Findings = append(r.Findings, culprits...)
	case isVoid(a):
	case !a.Status.Red() && a.Fault == "" && a.FaultXid() == 0:
		r.Diagnosis = "the fault did not happen again when the test was rerun under " + how
	case a.Options.Has(result.Blocking):
		r.Diagnosis = "under " + how + ", where a fault shows at its own launch, it ended with: " + headline(a.Message)
		if a.Message == "" {
			r.Diagnosis = "the fault happened again under " + how + "; install compute-sanitizer to find its kernel"
		}
	case a.Status == result.Crashed:
		r.Diagnosis = "it crashed again under " + how + ", which saw no kernel fault: look in the host code"
	default:
		r.Diagnosis = how + " saw no kernel fault when it was run again; it ended with: " + headline(a.Message)
	}
}

var address = regexp.MustCompile(`0x[0-9a-fA-F]{6,}`)

func withoutAddresses(text string) string { return address.ReplaceAllString(text, "0x...") }

// cause returns the line by which a failure is grouped with its like.
func cause(r result.Result) string {
	if !r.Status.Red() {
		return ""
	}
	if open := result.Open(r.Findings); len(open) > 0 {
		if open[0].Source != "" {
			open[0].Caller = nil // a faulty line of the user's is one cause, whoever launched it
		}
		return open[0].String()
	}
	switch s, a := symptom(r.Attempts); {
	case s.Fault != "":
		return s.Fault
	case s.Crashed:
		return headline(a.Message)
	case s.Xid != 0:
		return fmt.Sprintf("Xid %d", s.Xid)
	}
	if at := r.FailedAt; at != nil && at.Check != "" { // its message differs with each value that it is given
		return fmt.Sprintf("%s:%d: %s", filepath.Base(at.File), at.Line, at.Check)
	}
	return withoutAddresses(headline(r.Message))
}
