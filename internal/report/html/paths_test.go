package html

// More of the paths that readers take through a page.

import (
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

func reachBarsWithNoMouse(t testing.TB, b *browser) {
	run := explaintest.Passing(3)
	for i := range run.Tests {
		a := &run.Tests[i].Attempts[0]
		a.Start, a.Duration, a.GPUs = run.Started.Add(time.Duration(i)*time.Second), 1, nil
	}
	b.open(save(t, run))
	b.click("#tabs a", "Timeline")
	b.await(`document.activeElement.tagName`, "the picture", func(got string) bool {
		if got != "CANVAS" {
			b.press(tab)
		}
		return got == "CANVAS"
	})
	if b.eval("document.hasFocus()") == "true" { // A window that lacks the focus gets no events about it.
		b.shows(".tip", "Graph.Case0")
	}
	b.press(end + left)
	b.shows(".tip", "Graph.Case1")
	b.onScreen(".ring", "")
	b.press(enter)
	b.shows(".head", "Graph.Case1")
	b.press(escape)
	b.sees(`document.activeElement.tagName`, "CANVAS")
	b.press(right + enter)
	b.shows(".head", "Graph.Case2")

	b.resize(phone)
	b.visit("#timeline")
	b.eval(`addEventListener("click", event => { window.clicked = event.target.tagName }, true)`)
	corner := b.locate("canvas", "")
	const firstRow = 50
	b.tap(point{corner.X + 20, corner.Y + firstRow})
	b.shows(".head", "Graph.Case0")
	b.sees("window.clicked", "CANVAS")
}

func findWhatWasSought(t testing.TB, b *browser) {
	run := eventful(t)
	run.Tests[0].Log = explaintest.Log(t, "[ RUN      ] Graph.Case0\n")
	b.open(save(t, run))
	b.search("Graph.Case0")
	b.click(".row .badge", "")
	b.counts(".log mark", 1)
	b.sees("scrollY", "0")
	b.onScreen(".repro button", "Copy")

	b.visit("#tests?show=failed")
	b.search("Case125")
	b.shows(".row", "passed", "Graph.Case125")

	b.search("Timeout")
	b.shows(".row", "timeout", "Graph.Case2")
	b.search("passed case12")
	b.shows("#view", "11 tests")
}

func countATestOnce(t testing.TB, b *browser) {
	run := explaintest.Passing(5)
	for i, tool := range []string{"memcheck", "memcheck", "initcheck", "racecheck", "synccheck"} {
		r := &run.Tests[i]
		r.Status, r.Cause = result.Failed, "Expected equality"
		if i < 2 {
			r.Tool, r.ID = tool, r.ID+"@"+tool
		} else {
			r.Tool, r.ID = tool, "graph_test::Graph.Color@"+tool
		}
	}
	explaintest.Fail(&run.Tests[3], "")
	b.open(save(t, run))
	b.shows(".causes", "1 test", "demo::color", "Graph.Color@racecheck", "2 tests", "Expected equality")
	b.click(".causes .badge", "1 test")
	b.shows("#view", "Under each tool", "@racecheck", "@initcheck", "@synccheck")
}

func readFailingLinesAndRepeats(t testing.TB, b *browser) {
	run := explaintest.Passing(2)
	for i := range run.Tests {
		r := &run.Tests[i]
		r.Status, r.Message, r.Cause = result.Failed, "assert False", r.ID+": assert False"
		r.FailedAt = &result.FailingLine{File: "/repo/test_sum.py", Line: 40 + i, Check: "assert False"}
	}
	repeated := &run.Tests[1]
	repeated.Repeats, repeated.Attempts = &result.Repeats{Runs: 15, Failures: 2, Duration: 30}, append(repeated.Attempts, repeated.Attempts...)
	b.open(save(t, run))
	b.shows(".causes", "assert False", "test_sum.py:40", "assert False", "test_sum.py:41")
	b.visit("#tests")
	b.shows("#view", "Graph.Case1", "15 runs", "30.00s")
	b.click(".row .end", "15 runs")
	b.shows("#view", "30.00s in 15 runs", "2 attempts kept, of 15 runs")
}

func openInANewTab(_ testing.TB, b *browser) {
	b.click("#tabs a", "Tests")
	const middle = 1
	b.perform("pointer", moveTo(b.locate(".name", "Graph.Case11")), object{"type": "pointerDown", "button": middle}, object{"type": "pointerUp", "button": middle})
	first := b.tab
	b.await("location.hash", "a second tab", func(string) bool {
		for _, each := range b.call("browsingContext.getTree", object{})["contexts"].([]any) {
			if id := each.(object)["context"].(string); id != first {
				b.tab = id
			}
		}
		return b.tab != first
	})
	b.shows(".head", "Graph.Case11")
	b.call("browsingContext.close", object{"context": b.tab})
	b.tab = first
	b.call("browsingContext.activate", object{"context": b.tab})
	b.sees("location.hash", "#tests")
}
