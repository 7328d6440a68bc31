package pytest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// mayCollect is the file that lets a parent which started beside the listing go
// on to make files of its own. See cordon_files.py.
const mayCollect = "may-collect"

// chooseForkMode settles what parents may do, once the listing's process has ended.
func (p *tree) chooseForkMode(exec framework.Exec, listed record) error {
	removed := func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	}
	p.unsafe = listed.Unsafe
	if p.unsafe == "" && slices.ContainsFunc(listed.Made, removed) {
		p.unsafe = "collecting makes files that the first test to end would remove"
	}
	if p.unsafe == "" {
		return os.WriteFile(filepath.Join(p.Scratch, mayCollect), nil, 0o600)
	}
	p.preload = p.preloadable(exec, listed.Preload)
	p.largest = slices.DeleteFunc(listed.Largest, func(m string) bool { return !slices.Contains(p.preload, m) })
	return nil
}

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

// Parent returns one that can run any case. Importing one test file can change
// the result of a test in another, so a parent collects them all, whichever tests
// are selected: a test that failed among many then fails by itself too.
func (p *tree) Parent(l framework.Launch) (isolate.Command, error) {
	l.Cases = nil
	if p.unsafe != "" {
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

func (p *tree) DescribeStart() string {
	const named = 4 // modules that fit in a header line
	switch {
	case p.unsafe == "":
		return "each test is forked from a parent that has collected the tests"
	case len(p.preload) == 0:
		return "each test starts a new interpreter, since " + p.unsafe
	}
	modules := strings.Join(p.largest[:min(named, len(p.largest))], ", ")
	if len(p.preload) > named {
		modules += fmt.Sprintf(" and %d more", len(p.preload)-named)
	}
	return fmt.Sprintf("each test is forked after importing %s and then collects its own file, since %s", modules, p.unsafe)
}
