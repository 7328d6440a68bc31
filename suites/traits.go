package suites

// Traits are the ways in which kinds of suite differ, as far as the code that
// plans and runs their tests must know.
type Traits struct {
	// Compiled is set if each path is one program, with the framework linked in.
	Compiled bool
	// SourceTree is set if the paths are source files and folders. They are
	// listed together, and a path inside one of them selects a part of it.
	SourceTree bool
	// Opaque is set if the suite is one test, which keeps no record but its exit.
	Opaque bool
	// SlowStart is set if a test spends long on the CPU before it first uses the
	// GPU, as an interpreter does on its imports.
	SlowStart bool
	// PrintsStack is set if a test prints its own stack when it gets SIGTERM.
	PrintsStack bool
	// OwnSelection is set if the framework itself applies Keyword and Marker, in
	// place of any that the project's settings give.
	OwnSelection bool
	// VolatileNames is set if a name may hold a value, such as an address, that
	// differs in the next process.
	VolatileNames bool
}

var traits = map[string]Traits{
	GTest:   {Compiled: true},
	Catch2:  {Compiled: true},
	Pytest:  {SourceTree: true, SlowStart: true, PrintsStack: true, OwnSelection: true, VolatileNames: true},
	Command: {Opaque: true},
}

// TraitsOf returns the traits of a kind of suite. An unknown kind has none.
func TraitsOf(kind string) Traits { return traits[kind] }

// ForkMode is what a [Forker]'s parent does before it forks.
type ForkMode int

const (
	afresh ForkMode = iota
	afterImports
	afterCollecting
)

// ForkModeOf returns a value that changes whenever the parents that f has
// started so far are of no further use, as may happen once the suite is listed.
func ForkModeOf(f Forker) ForkMode {
	if f, ok := f.(interface{ ForkMode() ForkMode }); ok {
		return f.ForkMode()
	}
	return afresh
}
