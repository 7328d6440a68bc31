package pytest

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// mayCollect is the file that lets a parent which started beside the listing go
// on. See cordon_files.py.
const mayCollect = "may-collect"

// settleParents works out what parents can do, once the listing's process has ended.
func (p *tree) settleParents(listed record) error {
	removed := slices.ContainsFunc(listed.Made, func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	p.unsafe, p.preload = listed.Unsafe, listed.Preload
	if p.unsafe == "" && removed {
		p.unsafe = "collecting makes files that the first test to end would remove"
	}
	p.parents = framework.Parents{Wait: !removed && !listed.Entangled, AnySlot: !listed.ReadsSlot}
	switch {
	case p.unsafe == "":
		p.parents.Fork = framework.AfterCollecting
	case len(p.preload) > 0:
		p.parents.Fork = framework.AfterImports
	}
	if !p.parents.Wait {
		return nil
	}
	return atomicfile.Write(filepath.Join(p.Scratch, mayCollect), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(map[string]any{"forks": p.unsafe == "", "items": listed.Items})
	})
}

// Parent returns one that can run any case. Importing one test file can change
// the result of a test in another, so a parent collects them all, whichever tests
// are selected: a test that failed among many then fails by itself too.
func (p *tree) Parent(l framework.Launch, mode framework.ForkMode) (isolate.Command, error) {
	l.Cases = nil
	if mode == framework.AfterImports {
		return p.command(l, request{Mode: "preload"})
	}
	return p.command(l, request{Mode: "serve"})
}

func (p *tree) Parents() framework.Parents { return p.parents }

func (p *tree) DescribeStart() string {
	const named = 4 // packages that fit in a header line
	switch p.parents.Fork {
	case framework.AfterCollecting:
		return "each test is forked from a parent that has collected the tests"
	case framework.Afresh:
		return "each test starts a new interpreter, since " + p.unsafe
	}
	packages := strings.Join(p.preload[:min(named, len(p.preload))], ", ")
	if len(p.preload) > named {
		packages += fmt.Sprintf(" and %d more", len(p.preload)-named)
	}
	return fmt.Sprintf("each test is forked after importing what is safe of %s, and then collects its own file, since %s", packages, p.unsafe)
}
