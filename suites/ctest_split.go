package suites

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
	"github.com/cordon-ci/cordon/internal/result"
)

// part is what one entry adds to the listing.
type part struct {
	cases   []Case // under the framework's own names
	program Program
	split   bool   // the cases' names are added to the entry's
	sharing string // equal for entries that could share a process; "" for none
	caveat  caveat
}

// settled is the part of an entry that is not to be run.
func settled(status result.Status, format string, args ...any) part {
	o := outcome(status, format, args...)
	return part{cases: []Case{{Settled: &o}}}
}

// splitter finds the cases of entries, many at once. It reads and lists no
// program twice for the same answer.
type splitter struct {
	Suite
	exec         Exec
	readers      chan struct{} // holds a token for each program being read
	fingerprints memo[fingerprint]
	listings     memo[programCases]
}

const (
	// maxReaders keeps a disk busy without opening a large tree's programs all at once.
	maxReaders = 16
	// maxSplitting bounds the memory of entries that wait for a listing, and
	// still spans several programs that register each of their cases.
	maxSplitting = 4096
)

// splitAll returns each entry's part.
func splitAll(suite Suite, exec Exec, entries []*entry) []part {
	s := &splitter{Suite: suite, exec: exec, readers: make(chan struct{}, maxReaders)}
	parts, splitting := make([]part, len(entries)), make(chan struct{}, maxSplitting)
	var wg sync.WaitGroup
	for i, e := range entries {
		splitting <- struct{}{}
		wg.Go(func() {
			parts[i] = s.split(e)
			<-splitting
		})
	}
	wg.Wait()
	return parts
}

// programCases is the listing of one program, or why it has none.
type programCases struct {
	cases []Case
	names []string
	index map[string]int // into both, by name
	err   error
}

// memo computes each key's value once.
type memo[V any] struct{ values sync.Map }

func (m *memo[V]) get(key string, compute func() V) V {
	once, _ := m.values.LoadOrStore(key, sync.OnceValue(compute))
	return once.(func() V)()
}

func (s *splitter) split(e *entry) part {
	env, err := e.environment(s.Env)
	e.unwrap(env)
	switch err = cmp.Or(e.invalid, err); {
	case e.Disabled:
		return settled(result.Skipped, "disabled")
	case err != nil:
		return settled(result.Error, "%v", err)
	case len(e.command) == 0:
		return settled(result.Error, "ctest can't find its program; build it first")
	}
	path, args, extra := e.command[0], e.command[1:], s.Args
	if len(e.SetsUp)+len(e.CleansUp) > 0 {
		extra = nil // a fixture is no test program, and may not take arguments
	}
	whole := part{cases: []Case{{}}, program: &command{Suite{Paths: e.command, Args: extra, Dir: e.Dir}}}
	if !strings.Contains(path, "/") {
		return whole // a wrapper would have found it on PATH
	}
	if slices.ContainsFunc(s.Whole, func(glob string) bool { return filter.Glob(glob, e.name) }) {
		return whole
	}
	// A verdict on the output of all the cases can't be shared out among them.
	if e.WillFail || len(e.Pass) > 0 || slices.ContainsFunc(args, runsNoTests.MatchString) {
		return whole
	}
	return s.splitProgram(e, Suite{Name: e.name, Paths: []string{resolve(e.Dir, path)}, Args: extra, Env: env, Dir: e.Dir}, whole)
}

// splitProgram returns the cases that the entry selects from the suite's
// program, or whole if it can't tell them.
func (s *splitter) splitProgram(e *entry, suite Suite, whole part) part {
	var sel selection
	path := suite.Paths[0]
	mark := s.fingerprints.get(path, func() fingerprint {
		s.readers <- struct{}{}
		defer func() { <-s.readers }()
		return identify(path)
	})
	switch _, sharded := lookup(e.Env, "GTEST_TOTAL_SHARDS"); {
	case mark.kind == GTest && !sharded: // a listing ignores shards
		sel = gtestSelection(e.command[1:], suite.Args, suite.Env)
	case mark.kind == Catch2:
		sel = catch2Selection(e.name, e.command[1:], suite.Args)
	default:
		return whole
	}

	suite.Args, suite.Env = sel.args, without(suite.Env, "GTEST_FILTER")
	key := path // enough for a case by itself, which is only looked up
	if sel.only == "" {
		key = fmt.Sprintf("%q", []any{path, sel.args, e.Dir, e.Env, e.EnvChanges})
	}
	if sel.narrowed {
		key += "\x00narrowed"
	}
	l := s.listings.get(key, func() programCases { return s.list(suite, mark) })
	cases := sel.among(l)
	switch {
	case sel.only == "" && errors.Is(l.err, ErrUsage):
		return settled(result.Error, "%v", l.err) // run whole, it would print its help and exit with 0
	case sel.only == "" && l.err != nil:
		whole.caveat.warning = "it ran whole, since cordon " + l.err.Error()
		return whole
	case len(cases) == 0 && !sel.narrowed:
		whole.caveat.empty = true
		return whole
	}
	p := part{program: newFramework(suite, mark, l.names), split: sel.only == ""}
	p.cases = slices.DeleteFunc(cases, func(c Case) bool { return !sel.wanted(c.Name) })
	if !p.split {
		sharing, _ := json.Marshal([]any{path, sel.args, e.wrapped, e.properties}) // all of it was read from JSON
		p.sharing = string(sharing)
	}
	return p
}

// runsNoTests matches the flags with which either framework only prints something.
var runsNoTests = regexp.MustCompile(`^(--gtest_list_tests|--list-.*|--libidentify|--help|-h|-\?)$`)

// framework is the adapter of one test program.
type framework interface {
	Adapter
	Program
}

func newFramework(s Suite, f fingerprint, names []string) framework {
	if f.kind == Catch2 {
		return &catch2{Suite: s, major: f.major, names: names}
	}
	return &gtest{Suite: s, names: names}
}

func (s *splitter) list(suite Suite, f fingerprint) programCases {
	var err error
	if suite.Scratch, err = os.MkdirTemp(s.Scratch, "list"); err != nil {
		return programCases{err: err}
	}
	all, err := newFramework(suite, f, nil).List(s.exec)
	switch {
	case err != nil:
		return programCases{err: err}
	case len(all.Cases) == 1 && all.Cases[0].Unlisted():
		why, _, _ := strings.Cut(all.Cases[0].Settled.Message, "\n")
		return programCases{err: errors.New(why)}
	}
	l := programCases{cases: all.Cases, names: namesOf(all.Cases), index: map[string]int{}}
	for i, name := range l.names {
		l.index[name] = i
	}
	return l
}
