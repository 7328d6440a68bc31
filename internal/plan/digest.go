package plan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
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
		if p.firstRelease {
			id, files = t.former().ID, nil
		}
		fmt.Fprintf(sum, "%q\n", id)
		add(t.Source.Paths[0], t.Case.File)
		if len(files) > 0 && &files[0] != lastList {
			add(files...)
			lastList = &files[0]
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// Resume fits the plan to the journal of an earlier try, and returns the plan's
// digest, which is the journal's if nothing has changed.
//
// The first release left [suites.Case.Files] out of its digest. If it began the
// run, the plan does so too, and its tests take the ids that the journal has.
func (p *Plan) Resume(journalDigest string) string {
	digest := p.Digest()
	if digest == journalDigest {
		return digest
	}
	if p.firstRelease = true; p.Digest() != journalDigest {
		p.firstRelease = false
		return digest
	}
	for _, t := range p.Tests {
		t.ID = t.former().ID
	}
	return journalDigest
}
