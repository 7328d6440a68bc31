package plan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

func TestARunOfTheFirstReleaseResumesUnderItsOwnIDs(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const present, former = "build::P/T.F/0@memcheck", "build::P/T.F/1-byte object <00>@memcheck"
	test := &Test{
		Test:     result.Test{ID: present, Suite: "build", Name: "P/T.F/0", Tool: "memcheck"},
		Case:     suites.Case{FormerName: "P/T.F/1-byte object <00>", Files: []string{program}},
		Settings: &Settings{},
		Source:   &Source{Suite: suites.Suite{Paths: []string{t.TempDir()}}},
	}
	p := &Plan{Tests: []*Test{test}}
	if digest := p.Digest(); p.Resume("another run's") != digest || p.Resume(digest) != digest || test.ID != present {
		t.Fatalf("a journal of today changed the plan, whose test is now %s", test.ID)
	}

	// For a build folder, that release digested only the ids.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q\n", former))
	released := fmt.Sprintf("%x", sum[:12])
	if p.Resume(released) != released || p.Digest() != released || test.ID != former {
		t.Errorf("got the digest %s and the id %s, want %s and %s", p.Digest(), test.ID, released, former)
	}
}
