// Package verdict holds cordon's judgement, as pure functions: from a shared process
// to its tests' attempts, from a test's attempts to its result or its next attempt,
// and from results to a run's end. docs/design/verdicts.md has the rule on one page.
//
// # Terms
//
// A change is something that cordon imposes on a test, such as a batch. A failure
// stands until it is proved that a change caused it. Each change is one row of a
// table, and one procedure judges them all.
//
// Evidence is a finding or a GPU fault that can only be one test's. No later
// attempt takes it back. A possible incident is one that could be any of several
// tests'; it fails the run unless one of them is then blamed.
//
// A screen is a checker that watches every test by changing its memory. A trip is
// a sign of a bug that it saw. An inspection then runs the test under a tool.
//
// A probe runs a test with a part of the change that makes it fail, to find its polluter
// in a batch, say. A diagnosis runs a test that has failed again, to name the kernel at
// fault. Neither has a say in the verdict.
package verdict
