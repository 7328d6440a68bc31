package html

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

// paths are the ways that readers take through a page. Each begins at the summary of [eventful].
var paths = []struct {
	name string
	take func(testing.TB, *browser)
}{
	{"causes come first", causesComeFirst},
	{"each view has an address", eachViewHasAnAddress},
	{"on a phone", onAPhone},
	{"search", searchEverywhere},
	{"findings, rules and tests", followLinksBothWays},
	{"guard, ranks, known failures and warnings", beyondTheVerdict},
	{"timeline", readTheTimeline},
	{"timeline by touch and keys", reachBarsWithNoMouse},
	{"a search finds what was sought", findWhatWasSought},
	{"one test under several tools", countATestOnce},
	{"failing lines and repeats", readFailingLinesAndRepeats},
	{"kernels", followKernels},
	{"select a name", selectAName},
	{"open a row in a new tab", openInANewTab},
	{"keyboard", useTheKeyboard},
	{"copy", copyTwice},
	{"themes", switchThemes},
	{"text stays text", textStaysText},
	{"no tests", noTests},
}

func TestPage(t *testing.T) {
	for name, start := range browsers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := start(t)
			for _, path := range paths {
				t.Run(path.name, func(t *testing.T) {
					b.t = t
					b.resize(laptop)
					b.open(save(t, eventful(t)))
					path.take(t, b)
				})
			}
		})
	}
}

const longName = "graph_test::Partition/MultiLevelCoarsening<unsigned_long,half_precision>.KeepsEveryVertexWeight/large_sparse_input"

// eventful returns a run with something for every part of the page.
func eventful(t testing.TB) *result.Run {
	run := explaintest.Mixed(t, 130)
	tests := run.Tests
	for _, i := range []int{0, 10, 11} {
		explaintest.Fail(&tests[i], tests[0].Log)
		tests[i].Diagnosis = tests[i].Cause + ", found by running it again under memcheck"
	}
	tests[10].ID = longName
	tests[10].Log = explaintest.Log(t, strings.Repeat("chatter\n", 300)+"residual was 0.125\n")

	tests[11].Findings[0].Ranks = []int{1}
	tests[11].Attempts[0].Log = tests[11].Log
	tests[11].Attempts[0].Ranks = []result.Rank{
		{Rank: 0, Status: result.NotRun, Stopped: true, Log: explaintest.Log(t, "waiting at the barrier\n")},
		{Rank: 1, Status: result.Passed, Log: tests[11].Log},
	}

	tests[1].Findings = []result.Finding{{
		Kind: "assert", Origin: "libtorch_cuda.so", Signature: "lookup", Assertion: "index < size",
		Caller: &result.Caller{File: "/repo/test_model.py", Line: 16, Source: "table[words]"},
	}}
	tests[1].Cause = tests[1].Findings[0].String()
	tests[2].Message = "timed out after 5m0s in kernel ring::produce at ring.cu:7"
	tests[3].Message, tests[3].Log = "Expected equality:\n  sum\n  3", explaintest.Log(t, "Expected equality:\n  sum\n  3\n")

	tests[12].Warnings = []string{"undefined-behavior at sum.cc:4"}
	tests[12].Findings = []result.Finding{{
		Kind: "undefined-behavior", Tool: "ubsan", File: "/repo/src/sum.cc", Line: 4, Count: 1, Signature: "sum",
		Summary: "signed integer overflow", Advisory: true,
	}}

	tests[7].XFail = &result.KnownFailure{Reason: "Wrong on Hopper", Link: "https://example.com/issues/7", Where: "cordon.yaml:9"}
	tests[13].XFail = tests[7].XFail
	tests[14].Guard = result.GuardLeftAlone
	run.Guard = &result.GuardCoverage{
		Tests: map[result.Guarded]int{result.GuardOn: 127, result.GuardLeftAlone: 1}, Allocations: 1200, Unguarded: map[string]int{"managed": 3},
	}
	run.Incidents = []result.Incident{{Message: "Xid 31 while two tests ran", Suspects: []string{tests[20].ID, tests[21].ID}, Warning: true}}
	run.Hints = []string{"try --isolate batch"}
	return run
}

// views has an address of each view of [eventful].
var views = []string{
	"#summary", "#cause?id=1", "#incident?id=1", "#known?id=1", "#tests?show=failed,flaky,passed,skipped", "#test?id=" + longName,
	"#test?id=graph_test::Graph.Case11", "#findings", "#finding?id=1", "#rules", "#rule?id=vendor-probe", "#timeline", "#search?q=color",
}

// visit goes to a view of the present page, as by editing the address.
func (b *browser) visit(view string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`new Promise(done => { location.hash = %q; setTimeout(done) })`, view))
}

func causesComeFirst(_ testing.TB, b *browser) {
	b.shows(".causes", "3 tests", "invalid-write in demo::color", "graph.cu:12", "colors[row + 1]",
		"timed out", "test_model.py:16", "table[words]", "index < size", "equality:", "sum\n  3")
	b.onScreen(".kernel", "ring::produce")
	b.sees(`document.body.innerText.match(/3\sfailed/g).length`, "1")

	b.click(".causes .badge", "3 tests")
	b.shows("#view", "demo::color", "cordon run", "Found by running it again", "just past the end of an allocation of 1,000 bytes",
		"TestBody", "Expected: cudaSuccess", "Graph.Case11")
	b.sees(element(".access", "")+`.offsetLeft > `+element(".allocation", "")+`.offsetWidth - 2`, "true")
	b.click("summary", "All 3 frames")
	b.shows("#view", "cudaLaunchKernel")
	b.visit("#cause?id=3")
	b.shows(".finding", "Called at", "test_model.py:16", "table[words]", "Assertion `index < size` failed")
}

func eachViewHasAnAddress(_ testing.TB, b *browser) {
	b.click("#tabs a", "Tests")
	b.click(".chip", "passed")
	b.sees("location.hash", "#tests?show=passed")
	b.counts(".row", 100)
	b.click(".more", "20 left")
	b.locate(".name", "Case125")
	place := b.eval("scrollY")
	b.click(".name", "Case125")
	b.sees("location.hash", "#test?id=graph_test::Graph.Case125")
	b.reload()
	b.shows(".head", "Graph.Case125", "passed")
	b.back()
	b.counts(".row", 120)
	b.sees("scrollY", place)

	b.press("/x" + escape)
	b.sees(`location.hash + " " + scrollY`, "#tests?show=passed "+place)

	b.search("Case12")
	b.reload()
	b.sees(element("#search", "")+".value", "Case12")
	b.back() // A search is one step, however many keys it took.
	b.sees("location.hash", "#tests?show=passed")

	b.visit("#test?id=of-another-run")
	b.shows("#view", "This run has nothing at this address")
}

func onAPhone(_ testing.TB, b *browser) {
	b.resize(phone)
	b.onScreen(".causes .row", "colors[row + 1]")
	b.visit("#test?id=" + longName)
	b.onScreen(".kernel", "demo::color")
	// Each part of a name lies on one line.
	b.sees(`[...`+element("h2 code", "")+`.childNodes].filter(part => {
		const range = new Range();
		range.selectNodeContents(part);
		return range.getClientRects().length > 1;
	}).map(part => part.data)`, "")

	for _, window := range []object{phone, laptop} {
		b.resize(window)
		for _, view := range views {
			b.visit(view)
			b.sees(`(page => page.scrollWidth - page.clientWidth)(document.documentElement)`, "0")
			b.onScreen("#search", "")
		}
	}
}

func searchEverywhere(_ testing.TB, b *browser) {
	b.search("RESID")
	b.shows("#view", "1 test", "KeepsEveryVertexWeight", "In output", "residual was 0.125")
	b.click(".row .badge", "")
	b.onScreen(".log mark", "resid")

	b.search("probe")
	b.shows("#view", "1 finding", "In rule", "1 rule", "vendor-probe")
	b.search("barrier")
	b.shows("#view", "Graph.Case11", "In rank 0")
	b.search("[x(")
	b.shows("#view", "Nothing matches")
	b.press(strings.Repeat(backspace, 3))
	b.shows(".head", "KeepsEveryVertexWeight")
}

func followLinksBothWays(t testing.TB, b *browser) {
	b.click("#tabs a", "Findings")
	b.shows("#view .card", "new", "demo::color", "suppressed", "gone", "demo::reduce")
	b.click(".row a", "vendor-probe")
	b.shows("#view", "The library probes", "3 hits", "1 finding", "1 test")
	b.click(".row .badge", "passed")
	b.shows("#view", "Graph.Case5", "Excused findings")
	b.click(".row .badge", "suppressed")
	b.shows("#view", "api-error in cudaMalloc", "Suppressed by", "vendor-probe", "Graph.Case5")

	b.visit("#test?id=graph_test::Graph.Case0")
	b.click(".finding a", "Also in 2 other tests")
	b.shows("#view", "demo::color", "3 tests", "Graph.Case0")

	green := explaintest.Passing(1)
	green.Tests[0].Findings = eventful(t).Tests[5].Findings
	b.open(save(t, green))
	b.shows("#view", "1 suppressed finding", "api-error in cudaMalloc", "vendor-probe")
}

func beyondTheVerdict(_ testing.TB, b *browser) {
	b.shows(".coverage", "127 of 128 tests", "1,200 of 1,203 allocations", "3 managed")
	b.click("a", "1 unguarded test")
	b.click(".row .badge", "")
	b.shows("#view", "Graph.Case14", "passed only without it")

	b.visit("#summary")
	b.click(".row .end", "1 test xfailed, 1 test passed")
	b.shows("#view", "Wrong on Hopper", "example.com/issues/7", "cordon.yaml:9", "Graph.Case7", "Graph.Case13")

	b.visit("#summary")
	b.shows("#view", "1 finding that is only a warning", "undefined-behavior at sum.cc:4")
	b.shows(".notices", "a device assert fired", "Graph.Case5", "undefined-behavior at sum.cc:4", "Graph.Case12")
	b.click(".notice a", "Graph.Case12")
	b.shows("#view", "passed", "warning", "from ubsan", "src/sum.cc:4", "signed integer overflow")

	b.visit("#test?id=graph_test::Graph.Case11")
	b.click(".line summary", "Output")
	b.shows("#view", "Rank 1", "2 ranks", "stopped", "Rank 0", "waiting at the barrier", "failed", "Rank 1", "invalid-write")
}

func readTheTimeline(t testing.TB, b *browser) {
	// One job ran nine tests for a second each, and the last one again for three.
	run := explaintest.Passing(9)
	for i := range run.Tests {
		r := &run.Tests[i]
		r.Duration, r.Attempts[0].Duration, r.Attempts[0].GPUs = 1, 1, nil
		r.Attempts[0].Start = run.Started.Add(time.Duration(i) * time.Second)
	}
	last := &run.Tests[8]
	explaintest.Fail(last, "")
	last.Attempts = append(last.Attempts, result.Attempt{
		Conditions: result.Conditions{Purpose: result.Diagnose, Tool: result.Tool{ToolName: "memcheck"}}, Start: run.Started.Add(9 * time.Second), Duration: 3,
	})
	b.open(save(t, run))
	b.click("#tabs a", "Timeline")
	b.shows(".legend", "failed", "passed", "extra attempt")

	corner := b.locate("canvas", "")
	width := b.number(element("canvas", "") + ".clientWidth")
	at := func(second float64) object {
		const firstRow = 50
		return moveTo(point{corner.X + int(second/12*width), corner.Y + firstRow})
	}
	b.perform("pointer", at(10.5))
	b.shows(".tip", "Graph.Case8", "3.00s", "took 4.00s in 2 attempts")
	b.perform("pointer", at(2), buttonDown, at(4), buttonUp)
	b.shows("#view", "Show the whole run")
	b.perform("pointer", at(9), buttonDown, buttonUp)
	b.shows(".head", "Graph.Case3", "1.00s")

	b.visit("#tests?order=slowest")
	b.shows(".row", "Graph.Case8", "2 attempts", "4.00s")
}

func selectAName(_ testing.TB, b *browser) {
	b.click("#tabs a", "Tests")
	b.perform("pointer", moveTo(b.locate(".name", "Graph.Case1")), buttonDown, buttonUp, buttonDown, buttonUp)
	b.eval(`new Promise(done => setTimeout(done, 500))`) // A single click would have opened it by then.
	b.sees(`location.hash + " " + getSelection()`, "#tests graph_test::Graph.Case11")
}

func useTheKeyboard(_ testing.TB, b *browser) {
	const focused = `document.activeElement.ariaLabel ?? document.activeElement.textContent`
	b.press("/Case2" + enter)
	b.sees(focused, "graph_test::Graph.Case2")
	b.press(tab)
	b.sees(focused, "graph_test::Graph.Case20")
	b.press(enter)
	b.shows(".head", "Graph.Case20")
	b.sees(`document.activeElement.tagName`, "H2")
	b.press(escape)
	b.shows("#view", "Found")
	b.sees(focused, "graph_test::Graph.Case20")
	b.press(tab)
	b.sees(focused, "graph_test::Graph.Case21")
}

func copyTwice(_ testing.TB, b *browser) {
	b.visit("#test?id=" + longName)
	b.onScreen(".repro", "")
	b.click(".repro button", "Copy")
	b.shows(".repro button", "Copied")
	b.sees(element(".repro button", "")+".textContent", "Copy")
	b.click(".repro button", "Copy")
	b.shows(".repro button", "Copied")
	b.press("/")
	b.pressWithControl("v")
	b.sees(element("#search", "")+".value", "cordon run build/graph_test --filter Graph.Case10")
}

func switchThemes(t testing.TB, b *browser) {
	faintTexts, err := os.ReadFile("testdata/contrast.js")
	must(t, err)
	const background = `getComputedStyle(document.body).backgroundColor`
	for range 2 {
		before := b.eval(background)
		b.click("#theme", "")
		b.reload()
		b.await(background, "another colour", func(got string) bool { return got != before })
		for _, view := range views {
			b.visit(view)
			b.sees(`(() => {`+string(faintTexts)+`; return faintTexts() })()`, "")
		}
	}
}

func textStaysText(t testing.TB, b *browser) {
	run := explaintest.Hostile(t, "javascript:"+explaintest.Awkward)
	run.Tests[0].XFail = &result.KnownFailure{Reason: explaintest.Awkward, Link: "javascript:alert(1)", Where: explaintest.Awkward}
	finding := &run.Tests[0].Findings[0] // which all its tests share
	finding.Assertion, finding.Caller = explaintest.Awkward, &result.Caller{File: explaintest.Awkward, Source: explaintest.Awkward}
	b.open(save(t, run))
	inert := func() {
		b.shows("#view", "</script><img src=x")
		b.counts(`img, a:not([href^="#"])`, 0)
	}
	for _, view := range []string{"#summary", "#tests", "#findings", "#rules", "#search?q=<img"} {
		b.visit(view)
		inert()
		b.click(".row .badge", "")
		b.counts(".back", 1)
		inert()
	}
	for _, view := range []string{"#incident?id=1", "#known?id=1"} {
		b.visit(view)
		inert()
	}
}

func noTests(t testing.TB, b *browser) {
	b.open(save(t, &result.Run{ExitCode: result.ExitNoTests}))
	b.shows("#verdict.failed", "TOO FEW TESTS", "no tests ran")
}
