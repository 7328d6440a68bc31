// Package dispatch decides what a run does next. A [Dispatcher] is a state
// machine: it is told of events, and answers with orders. It has no process,
// clock, GPU or console. Package run has those, and carries the orders out.
//
// # Terms
//
// A test is one entry of the plan, and gets exactly one verdict.
//
// An instance is one series of attempts at a test: the first, and then any that
// package verdict asks for. A test has one instance, or under --repeat one for
// each copy.
//
// A job is the work of one process: the next attempt at one instance or, as a
// batch, at several.
//
// A backlog is the tests that can share a batch, and have not begun. Jobs take their
// tests from it as they become free.
//
// A company is the tests that a rerun of one of them runs with: those of its file,
// or of the batch that it failed in. Reruns in one company share a process.
//
// A slot is the place of one running job. There are as many as -j says.
//
// # An example
//
// Tests A and B run side by side on one GPU. A's kernel faults, and A exits
// with 0 without having looked.
//
//	Event          Orders
//	Begin          Start A in slot 0, Start B in slot 1
//	Xid 31         Record a possible incident, with A and B as its suspects
//	JobEnded (A)   Record the attempt. A now waits to have the GPU to itself
//	JobEnded (B)   Record the attempt, Start A alone
//	Xid 31         Record a possible incident, with A as its suspect
//	JobEnded (A)   Record the attempt, Start B alone
//	JobEnded (B)   Record that B passed, Start A under a tool that names the kernel
//	JobEnded (A)   Record that A failed, which explains both possible incidents
package dispatch
