package framework

import "strings"

// Traits are the ways in which kinds of suite differ, as far as the code that
// plans and runs their tests must know.
type Traits struct {
	// Compiled is set if each path is one program, with the framework linked in.
	Compiled bool
	// SourceTree is set if the paths are source files and folders. They are
	// listed together, and a path inside one of them selects a part of it.
	SourceTree bool
	// NeedsNoPath is set if, given no path, it finds the tests of its working folder.
	NeedsNoPath bool
	// BuildTree is set if each path is a build folder, which names its programs.
	BuildTree bool
	// Opaque is set if the suite is one test, which keeps no record but its exit.
	Opaque bool
	// SlowStart is set if a test spends long on the CPU before it first uses the
	// GPU, as an interpreter does on its imports.
	SlowStart bool
	// PrintsStack is set if a test prints its own stack when it gets SIGTERM.
	PrintsStack bool
	// VolatileNames is set if a name may hold a value, such as an address, that
	// differs in the next process.
	VolatileNames bool
	// OutlastsFailures is set if a process that tests share checks its GPU context
	// after each. Its progress then tells only of the failures that killed the
	// context, and it exits with 0 in spite of the others, which its record has.
	OutlastsFailures bool

	// Interpreter names what runs the tests, if they can't run by themselves.
	Interpreter string
	// TestFiles are globs for the usual names of a SourceTree's test files.
	TestFiles []string
	// ProjectFiles are the files that mark the top of a SourceTree.
	ProjectFiles []string
	// DependencyMarker is on the tests that may need earlier tests with it to have run.
	DependencyMarker string
	// TempFolders is a glob, within TMPDIR, for where the framework makes folders
	// for its tests. Their files are kept after a failure.
	TempFolders string

	// JUnitName, if set, splits a test's name into the class name and the name that
	// it has in the framework's own JUnit report.
	JUnitName func(name string) (class, rest string)

	// Flags are the framework's everyday flags, which cordon passes on though they
	// come before "--". One that takes a value ends in "=".
	Flags []string
	// PackageFlag is the one after which a target may be the name of an installed package.
	PackageFlag string
	// DebuggerFlags are those that open a prompt, and so need the terminal.
	DebuggerFlags []string
	// ConfigFiles are globs for the names of the files that its own -c takes.
	ConfigFiles []string
}

// SplitAtLastDot is the JUnitName of a framework whose names are CLASS.NAME.
func SplitAtLastDot(name string) (class, rest string) {
	i := strings.LastIndexByte(name, '.')
	return name[:max(i, 0)], name[i+1:]
}
