package ctest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/command"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// part is what one entry adds to the listing.
type part struct {
	cases   []framework.Case // under the framework's own names
	program framework.Program
	library *framework.Library // of the program; nil if it runs whole
	split   bool               // the cases' names are added to the entry's
	name    string             // replaces the entry's, if set
	sharing string             // equal for entries that could share a process; "" for none
	caveat  caveat
	reports []string                                       // that its program is asked for, and will not write
	relist  func(framework.Exec) ([]framework.Case, error) // as in [framework.Case]
}

// settled is the part of an entry that is not to be run.
func settled(status result.Status, format string, args ...any) part {
	o := framework.NewOutcome(status, format, args...)
	return part{cases: []framework.Case{{Settled: &o}}}
}

// splitter finds the cases of entries, many at once. It reads and lists no
// program twice for the same answer.
type splitter struct {
	*tree
	exec     framework.Exec
	readers  chan struct{} // holds a token for each program being read
	builds   memo[build]
	listings memo[programCases]
	launches memo[bool]
}

const (
	// maxReaders keeps a disk busy without opening a large tree's programs all at once.
	maxReaders = 16
	// maxSplitting bounds the memory of entries that wait for a listing, and
	// still spans several programs that register each of their cases.
	maxSplitting = 4096
)

func (c *tree) newSplitter(exec framework.Exec) *splitter {
	return &splitter{tree: c, exec: exec, readers: make(chan struct{}, maxReaders)}
}

// splitAll returns each entry's part.
func (c *tree) splitAll(exec framework.Exec, entries []*entry) []part {
	s := c.newSplitter(exec)
	parts, splitting := make([]part, len(entries)), make(chan struct{}, maxSplitting)
	var wg sync.WaitGroup
	for i, e := range entries {
		splitting <- struct{}{}
		wg.Go(func() {
			unsplit := *e
			if parts[i] = s.split(e, c.resources); c.mayChange(e, parts[i]) {
				parts[i].relist = c.relister(unsplit)
			}
			<-splitting
		})
	}
	wg.Wait()
	return parts
}

// build is what a program was built with.
type build struct {
	*framework.Library // nil if it is no known framework
	major              int
}

// canSplit reports whether the framework can run the entry's cases one by one.
func (b build) canSplit(e *entry) bool {
	return b.Library != nil && (e.SkipCode == nil || !b.CrashesOnExit)
}

// programCases is the listing of one program, or why it has none.
type programCases struct {
	cases []framework.Case
	index map[string]int // into cases, by name
	err   error
}

// memo computes each key's value once.
type memo[V any] struct{ values sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	once, _ := m.values.LoadOrStore(key, sync.OnceValue(compute))
	return once.(func() V)()
}

func (s *splitter) split(e *entry, resources *resourceFile) part {
	env, err := e.environment(s.Env)
	e.unwrap(env)
	switch err = cmp.Or(e.invalid, err, e.provide(resources, s.GPUs)); {
	case e.Disabled:
		return settled(result.Skipped, "disabled")
	case err != nil:
		return settled(result.Error, "%v", err)
	case len(e.command) == 0:
		return settled(result.Error, "ctest can't find its program; build it first")
	}
	if !e.wrapped { // a wrapper keeps them to itself
		e.command = slices.Concat(e.command, e.passedOn)
	}
	own, launched := s.ownLauncher(e)
	e.needs.Processors, e.needs.OwnRanks = max(e.needs.Processors, own.Ranks), ranks.IsLauncher(e.command[0])
	path, args, extra := launched[0], launched[1:], s.Args
	if e.isFixture() {
		extra = nil // a fixture is no test program, and may not take arguments
	}
	whole := part{cases: []framework.Case{{}}, program: command.New(framework.Suite{Paths: e.command, Args: extra, Dir: e.Dir})}
	if slices.ContainsFunc(s.Whole, func(glob string) bool { return filter.Glob(glob, e.name) }) {
		return whole
	}
	// A verdict on the output of all the cases can't be shared out among them.
	if e.WillFail || len(e.Pass) > 0 || slices.ContainsFunc(args, runsNoTests.MatchString) {
		return whole
	}
	suite := framework.Suite{Name: e.name, Paths: []string{framework.Resolve(e.Dir, path)}, Args: extra, Env: env, Dir: e.Dir, Launcher: s.Launcher}
	if own.Used() {
		suite.Launcher = own
	}
	// A bare name is one that a wrapper would have found on PATH.
	if !strings.Contains(path, "/") || !s.identify(suite.Paths[0]).canSplit(e) {
		// One rank may print the words that skip a test, for them all.
		if own.Used() && len(e.Skip) == 0 && s.startsRanks(suite) {
			e.needs.Launcher, whole.program = own, command.New(framework.Suite{Paths: launched, Args: extra, Dir: e.Dir})
		}
		return whole
	}
	return s.splitProgram(e, args, suite, whole)
}

// splitProgram returns the cases that the entry's arguments select from the
// suite's program, or whole if it can't tell them.
func (s *splitter) splitProgram(e *entry, args []string, suite framework.Suite, whole part) part {
	path := suite.Paths[0]
	b := s.identify(path)
	sel, ok := b.Select(framework.Entry{Name: e.name, Args: args, UserArgs: suite.Args, Env: suite.Env})
	if !ok {
		return whole
	}

	suite.Args = slices.Concat(args, suite.Args)
	reports := b.Unwritten(suite)
	suite.Args, suite.Env = sel.Args, sel.Env
	key := path // enough for a case by itself, which is only looked up
	if sel.Only == "" {
		key = fmt.Sprintf("%q", []any{path, sel.Args, e.Dir, e.Env, e.EnvChanges})
	}
	if key += "\x00" + suite.Launcher.Key(); sel.Narrowed {
		key += "\x00narrowed"
	}
	l := s.listings.get(key, func() programCases { return s.list(suite, b) })
	cases, launched := l.chosenBy(sel), len(args) < len(e.command)-1
	switch {
	case sel.Only == "" && errors.Is(l.err, framework.ErrUsage):
		return settled(result.Error, "%v", l.err) // run whole, it would print its help and exit with 0
	case l.err != nil && (sel.Only == "" || launched):
		whole.caveat.warning = "its cases ran together in one process, since cordon " + l.err.Error()
		return whole
	case len(cases) == 0 && !sel.Narrowed:
		whole.caveat.empty = true
		return whole
	case e.rules.forbidDisabled(b.Library, cases):
		return whole
	}
	e.needs.Launcher = suite.Launcher
	p := part{program: b.New(suite, b.major, l.cases), library: b.Library, split: sel.Only == "", name: sel.Name, reports: reports}
	p.cases = slices.DeleteFunc(cases, func(c framework.Case) bool { return !sel.Wanted(c.Name) })
	if !p.split {
		sharing, _ := json.Marshal([]any{path, sel.Args, e.wrapped, e.properties, suite.Launcher}) // all of it was read from JSON
		p.sharing = string(sharing)
	}
	return p
}

// runsNoTests matches the flags with which a test program only prints something.
var runsNoTests = regexp.MustCompile(`^(--list-.*|--help|-h|-\?)$`)

func (s *splitter) identify(program string) build {
	return s.builds.get(program, func() build {
		s.readers <- struct{}{}
		defer func() { <-s.readers }()
		if f, major := framework.Identify(s.libraries, program); f != nil {
			return build{f.Library, major}
		}
		return build{}
	})
}

func (s *splitter) list(suite framework.Suite, b build) programCases {
	var err error
	if suite.Scratch, err = os.MkdirTemp(s.Scratch, "list"); err != nil {
		return programCases{err: err}
	}
	all, err := b.New(suite, b.major, nil).List(s.execOn(suite.Launcher))
	switch {
	case err != nil:
		return programCases{err: err}
	case len(all.Cases) == 1 && all.Cases[0].Unlisted():
		why, _, _ := strings.Cut(all.Cases[0].Settled.Message, "\n")
		return programCases{err: errors.New(why)}
	}
	l := programCases{cases: all.Cases, index: map[string]int{}}
	for i, c := range l.cases {
		l.index[c.Name] = i
	}
	return l
}

// chosenBy returns the cases that the entry chooses.
func (l programCases) chosenBy(sel framework.Selection) (cases []framework.Case) {
	if sel.Only == "" {
		return slices.DeleteFunc(slices.Clone(l.cases), func(c framework.Case) bool { return !sel.Chosen(c.Name) })
	}
	i, exact := l.index[sel.Only]
	if !exact {
		i = slices.IndexFunc(l.cases, func(c framework.Case) bool { return sel.Chosen(cmp.Or(c.FormerName, c.Name)) })
	}
	switch {
	case i >= 0:
		c := l.cases[i]
		// The entry goes by the name alone, which takes in any namesakes.
		c.Name, c.Handle = cmp.Or(c.FormerName, c.Name), nil
		c.Settled = nil // another entry's arguments may have made the listing
		return []framework.Case{c}
	case (sel.Narrowed || sel.Optional) && l.err == nil:
		return nil
	}
	return []framework.Case{{Name: sel.Only}} // hidden or gone: its record will tell
}
