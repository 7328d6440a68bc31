package verdict

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Symptom returns how a test faulted or crashed, or "" if it did neither.
func Symptom(attempts []result.Attempt) string {
	symptom := ""
	for _, a := range attempts {
		switch {
		case a.Batch, a.Void != "", a.Purpose == result.Diagnose:
		case a.Fault != "":
			return a.Fault
		case a.Status == result.Crashed:
			symptom = headline(a.Message)
		case a.Solo && a.FaultXid() != 0:
			symptom = fmt.Sprintf("Xid %d", a.FaultXid())
		}
	}
	return symptom
}

func headline(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return line
}

func (h history) nextDiagnosis(r result.Result) *result.Conditions {
	if !h.Diagnose || h.ExpectFault || len(result.Open(r.Findings)) > 0 || Symptom(h.trials) == "" {
		return nil
	}
	switch n := len(h.diagnoses); {
	case n == 0:
		return &result.Conditions{Purpose: result.Diagnose, Tool: h.FaultTool, Blocking: h.FaultTool == ""}
	case n == 1 && !h.diagnoses[0].Blocking && h.diagnoses[0].Unchecked != "" && len(h.diagnoses[0].Findings) == 0:
		return &result.Conditions{Purpose: result.Diagnose, Blocking: true}
	}
	return nil
}

// applyDiagnosis adds what the last diagnosis showed. It leaves the status alone.
func (h history) applyDiagnosis(r *result.Result) {
	if len(h.diagnoses) == 0 {
		return
	}
	a := h.diagnoses[len(h.diagnoses)-1]
	how := "memcheck"
	if a.Blocking {
		how = "CUDA_LAUNCH_BLOCKING=1"
	}
	// Harmless API errors are common, and no cause of a fault.
	culprits := slices.DeleteFunc(slices.Clone(a.Findings), func(f result.Finding) bool { return !f.Fatal })
	switch {
	case len(culprits) > 0:
		r.Diagnosis = fmt.Sprintf("%s, found by running it again under memcheck", culprits[0])
		r.Findings = append(r.Findings, culprits...)
	case a.Void != "", a.Status == result.NotRun:
	case !a.Status.Red() && a.Fault == "" && a.FaultXid() == 0:
		r.Diagnosis = "the fault did not recur when it was run again under " + how
	case a.Blocking:
		r.Diagnosis = "under " + how + ", where a fault shows at its own launch, it ended with: " + headline(a.Message)
		if a.Message == "" {
			r.Diagnosis = "the fault recurred under " + how + "; install compute-sanitizer to have its kernel named"
		}
	case a.Status == result.Crashed:
		r.Diagnosis = "it crashed again under memcheck, which saw no kernel fault: look in the host code"
	default:
		r.Diagnosis = "memcheck saw no kernel fault when it was run again; it ended with: " + headline(a.Message)
	}
}

var address = regexp.MustCompile(`0x[0-9a-fA-F]{6,}`)

// cause returns the line by which a failure is grouped with its like.
func cause(r result.Result, attempts []result.Attempt) string {
	if !r.Status.Red() {
		return ""
	}
	if open := result.Open(r.Findings); len(open) > 0 {
		return open[0].String()
	}
	if symptom := Symptom(attempts); symptom != "" {
		return symptom
	}
	return address.ReplaceAllString(headline(r.Message), "0x...")
}
