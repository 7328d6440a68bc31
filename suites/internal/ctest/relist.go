package ctest

import (
	"cmp"
	"slices"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// ctest looks at an entry only when its turn comes. By then, the entries before it may
// have built its program, fetched the data of its cases, or written its resource file.

// mayChange reports whether that could make the entry's part another.
func (c *tree) mayChange(e *entry, p part) bool {
	earlier := len(e.needs.After) + len(e.needs.Requires)
	if e.generator != nil {
		earlier--
	}
	restsOnListing := p.split || p.caveat != caveat{} || len(e.command) == 0
	return !e.Disabled && (earlier > 0 && restsOnListing || e.awaitsResourceFile(c.GPUs))
}

// relister returns what lists the cases of an entry again.
func (c *tree) relister(unsplit entry) func(framework.Exec) ([]framework.Case, error) {
	return func(exec framework.Exec) ([]framework.Case, error) {
		e, resources := new(unsplit), c.resources
		if len(e.command) == 0 {
			e.command = c.findCommand(exec, e)
		}
		if e.awaitsResourceFile(c.GPUs) {
			resources, e.invalid = readResourceFile(e.generator.Generates)
			e.invalid = cmp.Or(unsplit.invalid, e.invalid)
		}
		cases := assemble([]*entry{e}, []part{c.newSplitter(exec).split(e, resources)})
		if e.isFixture() {
			return cases, nil // which may be here only because another entry needs it
		}
		listing, err := framework.Choose(c.Suite, cases)
		return listing.Cases, err
	}
}

// findCommand returns the command that ctest now has for an entry, if it has one.
func (c *tree) findCommand(exec framework.Exec, e *entry) []string {
	entries, _, _ := c.readEntries(exec) // without them, the entry is an error as before
	if i := slices.IndexFunc(entries, func(now *entry) bool { return now.name == e.name && now.Dir == e.Dir }); i >= 0 {
		return entries[i].command
	}
	return nil
}
