package verdict

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// cordon parts tests that their own runner keeps in one process, and runs side by side
// those that it runs in turn. A test that fails for that has still failed. This file looks
// for the setting that would help it, once every verdict is final.

// maxExamined is how many failures are run again. One is enough to name a setting, and
// a project that needs the setting has many such failures.
const maxExamined = 3

// Parted is a test that has its verdict, and had a process of its own.
type Parted struct {
	*result.Result
	// Group is equal for the tests that a setting would put into one process, or is nil.
	Group any
	// Setting says how to do that, as in "use --isolate file".
	Setting string
}

// Rerun runs some tests in one process, with nothing beside it, and returns their
// attempts. It returns nil if that would take too long, or if the process failed outside its tests.
type Rerun func(tests []Parted) []result.Attempt

// DiagnoseIsolation returns, by id, what to tell of the failures that isolation explains.
// The tests are in their framework's order.
func DiagnoseIsolation(tests []Parted, rerun Rerun) map[string]string {
	diagnoses, examined := map[string]string{}, 0
	groups, causes := map[any]bool{}, map[string]bool{}
	for i, t := range tests {
		if !failedPlainly(t.Result) || groups[t.Group] || causes[t.Cause] {
			continue
		}
		earlier := companions(tests[:i], t.Group)
		crowded := hadNeighbours(t, tests)
		if len(earlier) == 0 && !crowded {
			continue
		}
		causes[t.Cause], groups[t.Group] = true, t.Group != nil && len(earlier) > 0
		switch alone := rerun([]Parted{t}); {
		case alone == nil:
		case passes(alone[0]) && crowded:
			if diagnosis := passedAlone(t, alone[0]); diagnosis != "" {
				diagnoses[t.ID] = diagnosis
			}
		case alone[0].Red() && len(earlier) > 0:
			group := upToLastFailure(slices.Concat(earlier, []Parted{t}, companions(tests[i+1:], t.Group)))
			for place, a := range rerun(group) {
				if member := group[place]; place >= len(earlier) && passes(a) && alwaysFailed(member.Result) {
					diagnoses[member.ID] = "it fails by itself, but passed after the tests before it, in their process: " + member.Setting
				}
			}
		}
		if examined++; examined == maxExamined {
			break
		}
	}
	return diagnoses
}

// failedPlainly reports whether a test failed with no sign of a bug on the GPU. A
// test that timed out would take as long again.
func failedPlainly(r *result.Result) bool {
	onGPU := slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool {
		return a.Fault != "" || a.PrintedFault != "" || a.FaultXid() != 0 || brokeMemory(a)
	})
	return r.Status.Red() && r.Status != result.Timeout && len(r.Attempts) > 0 && len(r.Findings) == 0 && !onGPU
}

func alwaysFailed(r *result.Result) bool {
	return r.Status.Red() && !slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return passes(a) && !a.Shared() })
}

// companions returns the tests of a group that ran, and that leave their process fit for the next.
func companions(tests []Parted, group any) (found []Parted) {
	for _, t := range tests {
		harmless := t.Status == result.Passed || t.Status == result.Failed && failedPlainly(t.Result)
		if group != nil && t.Group == group && harmless {
			found = append(found, t)
		}
	}
	return found
}

func upToLastFailure(tests []Parted) []Parted {
	for !tests[len(tests)-1].Status.Red() {
		tests = tests[:len(tests)-1]
	}
	return tests
}

// hadNeighbours reports whether another test was running while t first was.
func hadNeighbours(t Parted, tests []Parted) bool {
	own := t.Attempts[0]
	overlaps := func(a result.Attempt) bool {
		return a.Slot != own.Slot && a.Start.Before(own.Start.Add(own.Duration.Duration())) && own.Start.Before(a.Start.Add(a.Duration.Duration()))
	}
	return slices.ContainsFunc(tests, func(other Parted) bool { return other.ID != t.ID && slices.ContainsFunc(other.Attempts, overlaps) })
}

// passedAlone says why a test that failed beside others may have passed after them.
func passedAlone(t Parted, alone result.Attempt) string {
	const opening, remedy = "it passed with no other test beside it", "give the tests that share it a lock, or use -j1"
	switch {
	case alone.Signs.Has(result.HeldPort):
		return opening + ", and listens on a port: " + remedy
	case alone.Signs.Has(result.FolderChanged):
		return opening + ", and writes to its working folder: " + remedy
	case t.Diagnosis == "":
		return opening + ", after the others had ended: look for a race or, if it needs another test's files, use --isolate file or ctest's DEPENDS"
	}
	return ""
}
