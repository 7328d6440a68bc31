package result

// Risk is a kind of warning that could hide a failure. Under --strict, any risk
// fails the run. It is recorded beside the warning's text, which is for people.
type Risk string

// The risks.
const (
	Polluter        Risk = "polluter"         // a test fails only after others in its process
	Collision       Risk = "collision"        // a test failed beside others of its ctest entry, and passed without them
	UnstableID      Risk = "unstable-id"      // a test's id may stand for another test in the next process
	UnusedOverride  Risk = "unused-override"  // an override matches no test
	MissingTest     Risk = "missing-test"     // a line of a list of tests to run matches none
	EmptySuite      Risk = "empty-suite"      // one of several suites has no tests
	ChangedFiles    Risk = "changed-files"    // test files changed during the run
	CoreDumps       Risk = "core-dumps"       // the config turns on CUDA's core dumps, which hide faults
	UnexpectedPass  Risk = "unexpected-pass"  // a test that is expected to fail has passed
	UnmetDependency Risk = "unmet-dependency" // a test was skipped, since one that it needs ran in another process
	AdvisoryFinding Risk = "advisory-finding" // a test passed, though a tool that is part of it reported a bug
	UncheckedKernel Risk = "unchecked-kernel" // --sanitize was to check a kernel, and did not
)

// Warning is the text of a warning, with its risk.
type Warning struct {
	Risk Risk
	Text string
}
