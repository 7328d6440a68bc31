package verdict

import (
	"cmp"
	"fmt"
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
		case a.Batch && !a.File, a.Guard, a.Purpose == result.Judge, hitUnderMPS(a), a.Void != "", a.Purpose == result.Diagnose:
		case a.Fault != "":
			return Symptom{Fault: a.Fault}, a
		case a.PrintedFault != "":
			return Symptom{Fault: a.PrintedFault}, a
		case a.Status == result.Crashed:
			s, in = Symptom{Crashed: true, Signal: a.Signal}, a
		case a.Solo && a.FaultXid() != 0:
			s, in = Symptom{Xid: a.FaultXid()}, a
		}
	}
	return s, in
}

func headline(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return line
}

func (h history) nextDiagnosis(r result.Result) *result.Conditions {
	if !h.Diagnose || h.ExpectFault || len(result.Open(r.Findings)) > 0 || len(h.trials) == 0 {
		return nil
	}
	next := &result.Conditions{Purpose: result.Diagnose, GPUNumbers: h.trials[len(h.trials)-1].GPUNumbers}
	switch faulted, n := SymptomOf(h.trials) != (Symptom{}), len(h.diagnoses); {
	case faulted && n == 0:
		next.Tool, next.Blocking = h.FaultTool, h.FaultTool == ""
	case faulted && n == 1 && !h.diagnoses[0].Blocking && h.diagnoses[0].Unchecked != "" && len(h.diagnoses[0].Findings) == 0:
		next.Blocking = true
	case !faulted && n == 0 && h.UninitializedTool != "" && h.failsOtherwiseGuarded():
		next.Tool = h.UninitializedTool
	default:
		return nil
	}
	return next
}

// failsOtherwiseGuarded reports whether a test fails with the guard and without,
// but not in the same words. Its result may come from memory that nothing wrote.
func (h history) failsOtherwiseGuarded() bool {
	plain := h.trials[len(h.trials)-1]
	return !plain.Guard && plain.Status == result.Failed && slices.ContainsFunc(h.trials, func(a result.Attempt) bool {
		return a.Guard && !a.Batch && a.Status == result.Failed && withoutAddresses(a.Message) != withoutAddresses(plain.Message)
	})
}

// Undiagnosed says of a result that the diagnosis which it asked for was not made.
func Undiagnosed(r result.Result, diagnosis result.Conditions) result.Result {
	r.Diagnosis = "not run again under " + means(diagnosis) + ", since other tests that failed in the same way already were"
	return r
}

// means names what a diagnosis runs under. A journal may hold one that doesn't say.
func means(diagnosis result.Conditions) string {
	if diagnosis.Blocking {
		return "CUDA_LAUNCH_BLOCKING=1"
	}
	return cmp.Or(diagnosis.Tool, "the sanitizer")
}

// applyDiagnosis adds what the last diagnosis showed. It leaves the status alone.
func (h history) applyDiagnosis(r *result.Result) {
	if len(h.diagnoses) == 0 {
		return
	}
	a := h.diagnoses[len(h.diagnoses)-1]
	how := means(a.Conditions)
	if a.Tool != "" && a.Tool == h.UninitializedTool {
		if reads := result.Open(bugsIn(a)); len(reads) > 0 {
			r.Diagnosis = fmt.Sprintf("%s, found under %s because its result changes under the guard", reads[0].WithRanks(), how)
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
	case a.Void != "", a.Status == result.NotRun:
	case !a.Status.Red() && a.Fault == "" && a.FaultXid() == 0:
		r.Diagnosis = "the fault did not happen again when the test was rerun under " + how
	case a.Blocking:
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

// Likeness is equal for failures that begin with the same words.
type Likeness struct {
	status   result.Status
	headline string
}

// LikenessOf returns the likeness of a failure.
func LikenessOf(status result.Status, message string) Likeness {
	return Likeness{status, withoutAddresses(headline(message))}
}

// cause returns the line by which a failure is grouped with its like.
func cause(r result.Result, attempts []result.Attempt) string {
	if !r.Status.Red() {
		return ""
	}
	if open := result.Open(r.Findings); len(open) > 0 {
		if open[0].Source != "" {
			open[0].Caller = nil // a faulty line of the user's is one cause, whoever launched it
		}
		return open[0].String()
	}
	switch s, a := symptom(attempts); {
	case s.Fault != "":
		return s.Fault
	case s.Crashed:
		return headline(a.Message)
	case s.Xid != 0:
		return fmt.Sprintf("Xid %d", s.Xid)
	}
	return withoutAddresses(headline(r.Message))
}
