package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/linked"
)

// digestScope says which files a digest covers. Each release has covered more than
// the one before, and a resumed run keeps the scope with which it began.
type digestScope int

const (
	withLibraries digestScope = iota
	withoutLibraries
	onlyTestFiles // nor [suites.Case.Files], and with the tests' former ids
)

// Digest changes if the plan's tests or their files do.
func (p *Plan) Digest() string {
	sum, seen := sha256.New(), map[string]bool{}
	add := func(files ...string) {
		for _, file := range files {
			if seen[file] {
				continue
			}
			seen[file] = true
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && filepath.IsAbs(file) {
				fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	var lastList *string // thousands of tests in a row may share one long list
	for _, t := range p.Tests {
		id, files := t.ID, t.Case.Files
		if p.scope == onlyTestFiles {
			id, files = t.former().ID, nil
		}
		fmt.Fprintf(sum, "%q\n", id)
		add(t.Source.Paths[0], t.Case.File)
		if len(files) > 0 && &files[0] != lastList {
			add(files...)
			lastList = &files[0]
		}
	}
	if p.scope == withLibraries {
		add(libraries(p.Tests)...)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// libraries returns the project's files that the tests' programs load, as far as
// those are known: what listing saw, and the libraries that they are linked to.
func libraries(tests []*Test) (files []string) {
	type loading struct {
		source      *Source
		libraryPath string
	}
	var order []loading
	programs, lists := map[loading][]string{}, map[*string]bool{}
	for _, t := range tests {
		inherited := cmp.Or(check.Getenv(t.Env, libraryPath), check.Getenv(t.Source.Env, libraryPath))
		l := loading{t.Source, strings.Trim(t.Case.LibraryPath+":"+inherited, ":")}
		if programs[l] == nil {
			listed := slices.DeleteFunc(slices.Clone(t.Source.Listing.Files), linked.OfMachine)
			order, programs[l], files = append(order, l), append(listed, t.Source.Paths[0]), append(files, listed...)
		}
		if own := t.Case.Files; len(own) > 0 && !lists[&own[0]] {
			lists[&own[0]], programs[l] = true, append(programs[l], own...)
		}
	}
	for _, l := range order {
		files = append(files, linked.Libraries(Union(programs[l], nil), l.libraryPath, l.source.Dir)...)
	}
	return files
}

const libraryPath = "LD_LIBRARY_PATH"

// Resume fits the plan to the journal of an earlier try, and returns the plan's
// digest, which is the journal's if nothing has changed.
func (p *Plan) Resume(journalDigest string) string {
	for p.scope = range onlyTestFiles + 1 {
		if p.Digest() != journalDigest {
			continue
		}
		for _, t := range p.Tests {
			if p.scope == onlyTestFiles {
				t.ID = t.former().ID
			}
		}
		return journalDigest
	}
	p.scope = withLibraries
	return p.Digest()
}
