package plan

import (
	"maps"
	"slices"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/suites"
)

// shareFiles tells each test which others it shares a process with.
func shareFiles(tests []*Test) {
	for _, file := range byFile(tests) {
		for _, t := range file.Tests {
			if len(file.Tests) > 1 {
				t.SharedFile = file
			}
		}
	}
}

// byFile finds the tests that share a process under --isolate file: those of
// one file that can run in the same environment, and at the same time.
func byFile(tests []*Test) []*Set {
	type key struct {
		program         suites.Program
		file, tool, env string
		gpu             config.GPURequest
		keepPools       bool
		after           **Set // the cases of one entry share their list
	}
	files := map[key]*Set{}
	for _, t := range tests {
		grouper, ok := t.Case.Program.(suites.Grouper)
		if !ok || t.Isolate != config.PerFile || t.ExpectFault || t.Case.Settled != nil {
			continue
		}
		k := key{t.Case.Program, grouper.Group(t.Case), t.Tool, t.ProcessKey(), t.GPU, t.KeepPools, nil}
		if len(t.After) > 0 {
			k.after = &t.After[0]
		}
		if files[k] == nil {
			files[k] = &Set{}
		}
		files[k].Tests = append(files[k].Tests, t)
	}
	return slices.Collect(maps.Values(files))
}

// unsharedEntries warns of the ctest entries whose cases --isolate file leaves apart.
func unsharedEntries(tests []*Test) (warnings []string) {
	const named = 5
	entries := map[string]bool{}
	for _, t := range tests {
		_, groups := t.Case.Program.(suites.Grouper)
		if t.IsPartOfEntry() && !groups && t.Isolate == config.PerFile {
			entries[t.Entry()] = true
		}
	}
	if len(entries) == 0 {
		return nil
	}
	return []string{"--isolate file can't put the cases of these entries in one process, because of their framework or their rules for " +
		"failing and skipping; name them in their suite's `whole`: " + clip.List(slices.Sorted(maps.Keys(entries)), named)}
}

// filePattern returns a filter for the tests of the file that t shares.
func filePattern(t *Test) string {
	return inPattern(t.Case.Program.(suites.Grouper).Group(t.Case)) + "*"
}
