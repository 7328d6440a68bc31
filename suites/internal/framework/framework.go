// Package framework is what the adapters of all test frameworks share: the
// terms in which they describe tests, and the rules by which they judge them.
//
// A [Suite] says where some tests are. Its [Adapter] lists them, as a [Case]
// each. A case's [Program] gives the command that runs it, and afterwards gives
// its [Outcome]. That rests on the record: a file in which the framework itself
// says which tests ran, and how they ended.
//
// A [Framework] is all that the rest of cordon learns of one kind of suite.
package framework

import "context"

// Framework is a row in the table of package suites.
type Framework struct {
	Kind   string
	Traits Traits
	// Open returns the adapter for a suite of this kind.
	Open func(Suite) (Adapter, error)
	// Variables are those of the environment by which the framework would skip
	// tests silently, or record them differently. Tests don't inherit them.
	// One that is written as NAME=value is dropped only if it has that value.
	Variables []string

	// Recognize, if set, reports whether an existing path is a suite of this
	// kind. An error means that it was meant to be one, and can't be used.
	Recognize func(path string) (bool, error)
	// Configured, if set, reports whether a folder has settings for the framework.
	Configured func(dir string) bool
	// Replaces, if set, is a kind that recognizes this one's paths too. Suits then
	// reports whether some absolute paths of that kind are better run as this one.
	Replaces string
	Suits    func(paths []string) bool
	// Library is set for a framework that is linked into test programs.
	Library *Library
	// CheckInterpreter is set if Traits.Interpreter is. It describes the chosen
	// interpreter, or else the usual one, or says why that can't run tests.
	CheckInterpreter func(ctx context.Context, chosen string) (string, error)
}

// Identify returns the first of the frameworks whose Library a program was built
// with, and its major version; or nil.
func Identify(frameworks []*Framework, program string) (f *Framework, major int) {
	for _, f := range frameworks {
		if f.Library == nil {
			continue
		}
		if found, ok := Match(program, f.Library.Fingerprints); ok {
			return f, found.Major
		}
	}
	return nil, 0
}
