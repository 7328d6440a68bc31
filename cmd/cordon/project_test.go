package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A project is a few small suites of real tests, whose true verdicts are known
// because each test does no more than act out a behaviour.
type project struct {
	tests  []actor
	matrix map[string]bool // by suite: it runs under MODE=a and MODE=b
}

type actor struct {
	suite, name string
	does        behaviour
	fixture     bool // it sets up or cleans up for others
}

// behaviour is an argument of actScript, or else something that each framework does in its own way.
type behaviour string

const (
	passes     behaviour = "passes"
	fails      behaviour = "fails"
	skips      behaviour = "skips"
	crashes    behaviour = "crashes"
	failsOnce  behaviour = "fails-once"
	failsInB   behaviour = "fails-in-b"
	fixable    behaviour = "fixable"
	knownBug   behaviour = "known-bug"
	newBug     behaviour = "new-bug"
	excusedBug behaviour = "excused-bug"
	pollutes   behaviour = "pollutes"
	polluted   behaviour = "polluted"
	waits      behaviour = "waits"
)

const actScript = `cd "$PROJECT"
case $1 in
fails) exit 1 ;;
fails-once) ! mkdir "state/$2-$MODE-$CORDON_SANITIZER_TOOL" ;;
fails-in-b) test "$MODE" != b ;;
fixable) test -e fixed ;;
known-bug) replay initcheck-uninit ;;
new-bug) replay cusolver-initcheck ;;
excused-bug) replay memcheck-api ;;
waits) if mv armed waiting; then exec sleep 600; fi; test -e fixed ;;
esac
`

const rulesFile = "suppressions: [{reason: It probes for devices., api: cudaSetDevice}]\n"

// newProject returns the project and its files, all but the gtest programs "unit" and "tree/cases".
func newProject(rng *rand.Rand, c combination) (project, map[string]string) {
	p := project{matrix: map[string]bool{}}
	all := []behaviour{passes, skips, fixable, excusedBug}
	if healthy := rng.IntN(3) == 0; !healthy {
		all = append(all, fails, crashes, failsInB, knownBug, newBug)
	}
	if !c.resume { // an interrupt could take the one failure with it
		all = append(all, failsOnce)
	}
	cast := func(n int, sharesProcess bool) (cast []behaviour) {
		for range n {
			cast = append(cast, all[rng.IntN(len(all))])
		}
		if sharesProcess && rng.IntN(3) == 0 {
			cast = slices.Concat([]behaviour{pollutes}, cast, []behaviour{polluted})
		}
		return cast
	}
	first := passes
	if c.baseline { // which is made from the first test
		first = knownBug
	}
	files := map[string]string{
		"act": actScript, "rules.yaml": rulesFile,
		"unit.cases": p.gtest("unit", "", append([]behaviour{first, waits}, cast(3, true)...)),
	}
	paths := map[string]string{"unit": "unit"}
	if rng.IntN(2) == 0 {
		paths["tree"], files["tree/cases.cases"] = "tree", p.gtest("tree", "cases/", cast(2, true))
		files["tree/CTestTestfile.cmake"] = p.ctest(cast(2, false))
	}
	if rng.IntN(3) == 0 { // Python is slow to start
		paths["python"], files["py/test_all.py"] = "py", p.pytest(cast(3, true))
	}
	files["cordon.yaml"] = "suites:\n"
	for _, suite := range slices.Sorted(maps.Keys(paths)) {
		files["cordon.yaml"] += fmt.Sprintf("  %s:\n    paths: %s\n", suite, paths[suite])
		if p.matrix[suite] = rng.IntN(3) == 0; p.matrix[suite] {
			files["cordon.yaml"] += "    matrix: {MODE: [a, b]}\n"
		}
	}
	return p, files
}

// add enters a test, and returns the shell line that acts it out.
func (p *project) add(suite, name string, does behaviour) string {
	p.tests = append(p.tests, actor{suite: suite, name: name, does: does})
	return fmt.Sprintf("sh $PROJECT/act %s %d", does, len(p.tests))
}

func (p *project) gtest(suite, entry string, cast []behaviour) (cases string) {
	own := map[behaviour]string{skips: "skip", crashes: "segv", pollutes: "pollute", polluted: "victim"}
	for i, does := range cast {
		name := fmt.Sprint("Case.N", i)
		action := "sh " + p.add(suite, entry+name, does)
		if own[does] != "" {
			action = own[does]
		}
		cases += name + " " + action + "\n"
	}
	return cases
}

func (p *project) pytest(cast []behaviour) string {
	own := map[behaviour]string{
		skips: "pytest.skip()", crashes: "os.kill(os.getpid(), 11)", pollutes: "dirt.append(1)", polluted: "assert not dirt",
	}
	source := "import os, pytest\ndirt = []\n"
	for i, does := range cast {
		name := fmt.Sprint("test_", i)
		body := fmt.Sprintf("assert os.system(%q) == 0", p.add("python", "py/test_all.py::"+name, does))
		if own[does] != "" {
			body = own[does]
		}
		source += fmt.Sprintf("def %s(): %s\n", name, body)
	}
	return source
}

// ctest returns entries that need a fixture, and one for the gtest program beside them.
func (p *project) ctest(cast []behaviour) string {
	own := map[behaviour]string{skips: "exit 77", crashes: "kill -SEGV $$"}
	var file strings.Builder
	file.WriteString(`add_test(cases ./cases)
add_test(set-up touch ready)
add_test(clean-up rm ready)
set_tests_properties(set-up PROPERTIES FIXTURES_SETUP ready)
set_tests_properties(clean-up PROPERTIES FIXTURES_CLEANUP ready)
`)
	p.tests = append(p.tests, actor{"tree", "set-up", passes, true}, actor{"tree", "clean-up", passes, true})
	for i, does := range cast {
		name := fmt.Sprint("entry-", i)
		line := p.add("tree", name, does)
		if own[does] != "" {
			line = own[does]
		}
		fmt.Fprintf(&file, "add_test(%s sh -c %q)\n", name, "test -e ready && "+line)
		fmt.Fprintf(&file, "set_tests_properties(%s PROPERTIES FIXTURES_REQUIRED ready SKIP_RETURN_CODE 77)\n", name)
	}
	return file.String()
}
