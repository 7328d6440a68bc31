package pytest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// preloadable returns those of the modules that a parent can import and still
// fork. Each try finds one that it can't.
func (p *tree) preloadable(exec framework.Exec, modules []string) []string {
	const tries = 3 // each costs the imports once more
	for range tries {
		if len(modules) == 0 {
			break
		}
		records, _, err := p.ask(exec, request{Mode: "probe", Preload: modules})
		if err != nil || len(records) == 0 {
			break
		}
		if records[0].Unsafe == "" {
			return modules
		}
		modules = slices.DeleteFunc(modules, func(m string) bool { return m == records[0].Name })
	}
	return nil
}

func (p *tree) Parent(l framework.Launch) (isolate.Command, error) {
	if p.unsafe != "" {
		l.Cases = nil
		return p.command(l, request{Mode: "preload", Preload: p.preload})
	}
	return p.command(l, request{Mode: "serve"})
}

func (p *tree) ForkMode() framework.ForkMode {
	switch {
	case p.unsafe == "":
		return framework.AfterCollecting
	case len(p.preload) > 0:
		return framework.AfterImports
	}
	return framework.Afresh
}

func (p *tree) Forking() (how string, forks bool) {
	const named = 4 // modules that fit in a header line
	switch {
	case p.unsafe == "":
		return "each test is forked from a parent that has collected", true
	case len(p.preload) == 0:
		return "each test starts afresh, since " + p.unsafe, false
	}
	modules := strings.Join(p.largest[:min(named, len(p.largest))], ", ")
	if len(p.preload) > named {
		modules += fmt.Sprintf(" and %d more", len(p.preload)-named)
	}
	return fmt.Sprintf("each test is forked after importing %s and collects for itself, since %s", modules, p.unsafe), true
}
