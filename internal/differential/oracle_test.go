package differential

import "strings"

// A defect is something wrong with a project. The fields after plant say how
// cordon's verdict on it may differ from that of the project's own runner.
type defect struct {
	name  string
	fits  condition
	plant func(*trial)

	intermittent bool // it shows on some runs only
	retryClears  bool // a retry that the user asked for makes it flaky
	pollution    bool // one test fails only because another ran before it
	unrecorded   bool // the runner exits 0, with no record that the test passed
	onGPU        bool // the guard sees it
	silent       bool // nothing but the guard sees it
	atEnd        bool // it shows when the process, or a scope that tests share, ends
}

// mustBeRed is the oracle: cordon is red where the project's own runner is, with these exceptions.
func (tr *trial) mustBeRed(runnerIsRed bool) bool {
	d := tr.defect
	switch {
	case tr.defectIsExcused():
		return runnerIsRed
	case d.unrecorded:
		return true // a pass needs the framework's own record
	case d.onGPU && tr.guard:
		return true // a fault in any attempt keeps the run red
	case d.pollution && tr.isolate != "file":
		return false // that is what isolation is for
	case d.retryClears && tr.retries > 0:
		return false
	}
	return runnerIsRed
}

// runnerShouldBeRed holds the generator to its word, so that a defect which does nothing can't go unnoticed.
func (tr *trial) runnerShouldBeRed() bool {
	hidden := tr.defect.unrecorded || tr.defect.silent || tr.defectIsExcused()
	return tr.defect.name != noDefect.name && !hidden
}

func (tr *trial) defectIsExcused() bool { return tr.culprit != nil && tr.culprit.excused }

// markOnCulprit says whether the rule decides what an xfail on the culprit does, and if so, whether it excuses the defect.
func (tr *trial) markOnCulprit() (decided, excuses bool) {
	switch {
	case tr.defect.onGPU:
		return tr.guard, false // without the guard, the stand-ins give no sign of a fault but what the test prints
	case tr.defect.atEnd:
		return tr.isolate == "file", false // only there does a marked test share its process
	}
	return true, true
}

// A condition says which trials a defect or an oddity suits. It leaves out those in which either verdict would be right.
type condition func(*trial) bool

func always(*trial) bool       { return true }
func inPytest(tr *trial) bool  { return tr.framework == pytest }
func inCtest(tr *trial) bool   { return tr.framework == ctestBySuite || tr.framework == ctestByCase }
func guarded(tr *trial) bool   { return tr.guard }
func noRetries(tr *trial) bool { return tr.retries == 0 }

// steadily also rules out an intermittent defect. It is for what makes a test fail and then be excused,
// since the defect's one bad run could come in that attempt, or in the discarded rest of its process.
func steadily(fits condition) condition {
	return func(tr *trial) bool { return fits(tr) && !tr.defect.intermittent }
}

// byCase holds where the project's own runner gives each test a process.
func byCase(tr *trial) bool { return tr.framework == ctestByCase }

// byFile holds where a group's tests share a process under both runners. cordon parts those of an entry with its own rule for failing.
func byFile(tr *trial) bool {
	hasOwnRule := strings.HasPrefix(tr.property, "FAIL_REGULAR_EXPRESSION")
	return tr.isolate == "file" && !byCase(tr) && !hasOwnRule
}

// wholeFiles also rules out --lf, which parts a test from the earlier ones, as pytest's own does.
func wholeFiles(tr *trial) bool { return byFile(tr) && !tr.lastFailed }

// wholeFilesWithoutCtest also rules out ctest, where an entry may run a part of a suite.
func wholeFilesWithoutCtest(tr *trial) bool { return wholeFiles(tr) && !inCtest(tr) }

// pollutable holds where one test can fail another under the project's own runner, and --lf makes no difference to that.
func pollutable(tr *trial) bool { return wholeFiles(tr) || tr.isolate != "file" && !byCase(tr) }

// aloneByCase holds where each test has a process under both runners.
func aloneByCase(tr *trial) bool { return byCase(tr) && tr.isolate == "test" }

// unfiledByCase rules out --isolate file, which asks for such tests to be judged in one process.
func unfiledByCase(tr *trial) bool { return byCase(tr) && tr.isolate != "file" }

// repeatable holds where a preset's repeats can take the place of --retries, and part no test from its file.
func repeatable(tr *trial) bool { return inCtest(tr) && noRetries(tr) && tr.isolate != "file" }

// inCtestOnce rules out a preset's repeats, which ctest applies to fixtures too.
func inCtestOnce(tr *trial) bool { return inCtest(tr) && !tr.repeats() }
