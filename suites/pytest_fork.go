package suites

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
)

// findPreload keeps those of the modules that a parent can import and still
// fork. Each try finds one that it can't.
func (p *pytest) findPreload(exec Exec, modules []string) {
	const tries = 3 // each costs the imports once more
	for range tries {
		if len(modules) == 0 {
			break
		}
		records, _, err := p.ask(exec, pytestRequest{Mode: "probe", Preload: modules})
		if err != nil || len(records) == 0 {
			break
		}
		if records[0].Unsafe == "" {
			p.preload, p.unshared = modules, records[0].Unshared
			break
		}
		modules = slices.DeleteFunc(modules, func(m string) bool { return m == records[0].Name })
	}
}

func (p *pytest) Parent(l Launch) (isolate.Command, error) {
	if p.unsafe != "" {
		l.Cases = nil
		return p.command(l, pytestRequest{Mode: "preload", Preload: p.preload})
	}
	return p.command(l, pytestRequest{Mode: "serve"})
}

func (p *pytest) Forking() Forking {
	const collected = "each test is forked from a parent that has collected"
	const named = 4 // modules that fit in a header line
	switch {
	case p.unsafe == "" && p.coverage: // its children would combine one another's data files
		return Forking{How: collected + ", one for each job, since pytest-cov is on", Forks: true}
	case p.unsafe == "" && p.unshared != "":
		return Forking{How: collected + ", one for each job, since collecting " + p.unshared, Forks: true}
	case p.unsafe == "":
		return Forking{How: collected, Forks: true, Branches: true}
	case len(p.preload) == 0:
		return Forking{How: "each test starts afresh, since " + p.unsafe}
	}
	modules := strings.Join(p.preload[:min(named, len(p.preload))], ", ")
	if len(p.preload) > named {
		modules += fmt.Sprintf(" and %d more", len(p.preload)-named)
	}
	how := fmt.Sprintf("each test is forked after importing %s and collects for itself, since %s", modules, p.unsafe)
	return Forking{How: how, Forks: true, Branches: p.unshared == ""}
}
