package framework

import "regexp"

// Library describes a framework that is linked into test programs: how to know
// such a program, and how to split a build system's entry for it into cases.
type Library struct {
	Fingerprints []Fingerprint
	// Select returns the cases that an entry chooses. It returns false if the
	// entry can only be run whole.
	Select func(Entry) (Selection, bool)
	// New returns the adapter of one program. If the program has been listed
	// already, listed holds all its cases.
	New func(s Suite, major int, listed []Case) Executable
	// Reports returns the files in which the suite's arguments or variables ask its
	// program for a report. cordon needs those options itself, for the record.
	Reports func(Suite) []string
	// CrashesOnExit is set if, under cordon, a test that calls exit() may crash and
	// lose its exit code.
	CrashesOnExit bool

	// FilterEcho matches what the program prints only because cordon chose its
	// cases. An entry's rules for output don't see it.
	FilterEcho *regexp.Regexp
	// FailedBanner and SkippedBanner begin the lines that tell of such a case. A
	// rule that looks for one says no more than the record does.
	FailedBanner, SkippedBanner string
	// SaysOfDisabled, if set, returns what the program prints of these disabled cases.
	// No process prints that once the cases run one by one.
	SaysOfDisabled func(names []string) string
}

// Unwritten returns the suite's Reports as absolute paths.
func (l *Library) Unwritten(s Suite) (paths []string) {
	for _, file := range l.Reports(s) {
		if file != "" {
			paths = append(paths, Resolve(s.Dir, file))
		}
	}
	return paths
}

// Executable is one test program, which both lists and runs its cases.
type Executable interface {
	Adapter
	Program
}

// Entry is a build system's command for a test program.
type Entry struct {
	Name     string
	Args     []string // the entry's own
	UserArgs []string // those that the user gives to every program
	Env      []string // the whole environment
}

// Selection is an entry's choice among its program's cases.
type Selection struct {
	Args     []string               // for the program, with only as much of the choice as a listing needs
	Env      []string               // likewise
	Only     string                 // the case, if it is registered by itself
	Name     string                 // a name for the entry, if its own differs from one build to the next
	Chosen   func(name string) bool // by the entry, among those listed
	Wanted   func(name string) bool // by the user
	Optional bool                   // the entry allows that there is no such case
	Narrowed bool                   // the user's choice is in Args, so the listing has applied it
}
