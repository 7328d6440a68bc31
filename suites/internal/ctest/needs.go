package ctest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// link gives each entry a name of its own, and works out its needs.
func link(entries []*entry) error {
	// A fixture's name, or a repeatable name, to the entries that it stands for.
	named, setups, users, cleanups := map[string][]string{}, map[string][]string{}, map[string][]string{}, map[string][]string{}
	taken := framework.Namer{}
	var generator *entry
	for _, e := range entries {
		name := taken.Unique(e.name)
		e.needs = framework.Needs{Entry: name, Processors: e.Processors, Serial: e.Serial, Locks: e.Locks}
		e.needs.SetsUp, e.needs.Harmless = len(e.SetsUp) > 0, e.generatesResources()
		if e.Timeout != nil {
			e.needs.Timeout, e.needs.Untimed = result.Seconds(*e.Timeout).Duration(), *e.Timeout == 0
		}
		if e.Disabled {
			continue // it holds up nothing
		}
		if e.generatesResources() {
			generator = e
		}
		enter(named, name, e.name)
		enter(setups, name, e.SetsUp...)
		enter(users, name, e.Fixtures...)
		enter(cleanups, name, e.CleansUp...)
	}
	for _, e := range entries {
		if !e.Disabled {
			n := &e.needs
			n.Requires, n.Cleanup = gather(setups, e.Fixtures), gather(cleanups, e.Fixtures)
			n.After = slices.Concat(gather(named, e.Depends), gather(setups, e.CleansUp), gather(users, e.CleansUp))
			slices.Sort(n.After)
			n.After = slices.Compact(n.After)
			if generator != nil && slices.Contains(n.Requires, generator.needs.Entry) {
				e.generator = generator
			}
		}
	}
	return refuseCycles(entries)
}

func enter(index map[string][]string, name string, keys ...string) {
	for _, key := range keys {
		index[key] = append(index[key], name)
	}
}

func gather(index map[string][]string, keys []string) (names []string) {
	for _, key := range keys {
		names = append(names, index[key]...)
	}
	return names
}

// refuseCycles does what ctest does before it runs, but not before it lists.
func refuseCycles(entries []*entry) error {
	waits := map[string][]string{}
	for _, e := range entries {
		waits[e.needs.Entry] = slices.Concat(e.needs.After, e.needs.Requires)
	}
	var visit func(path []string, name string) error
	visit = func(path []string, name string) error {
		if i := slices.Index(path, name); i >= 0 {
			return fmt.Errorf("entries wait for each other, by DEPENDS or fixtures: %s -> %s", strings.Join(path[i:], " -> "), name)
		}
		for _, next := range waits[name] {
			if err := visit(append(path, name), next); err != nil {
				return err
			}
		}
		delete(waits, name) // no cycle passes through it
		return nil
	}
	for _, e := range entries {
		if err := visit(nil, e.needs.Entry); err != nil {
			return err
		}
	}
	return nil
}
