package html

import (
	"bytes"
	"encoding/base64"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this `folder`")

func (b *browser) screenshot(name string) {
	if *screenshots != "" {
		png, err := base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot", object{})["data"].(string))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
	}
}

// mouse presses the button at one place on the timeline's first row and lets
// go at another. Places are fractions of the way from 0 s to the right edge.
func (b *browser) mouse(from, to float64) {
	edge := func(name string) float64 {
		v, err := strconv.ParseFloat(b.eval(`document.querySelector("canvas").getBoundingClientRect().`+name), 64)
		must(b.t, err)
		return v
	}
	const labels, axis = 190, 20
	left, right, y := edge("left")+labels, edge("right"), edge("top")+axis+3
	for i, kind := range []string{"mousePressed", "mouseReleased"} {
		x := left + []float64{from, to}[i]*(right-left)
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
}

func TestInBrowser(t *testing.T) {
	b := startBrowser(t)

	t.Run("failure", func(t *testing.T) {
		b.open(t, explaintest.Mixed(t, 114))
		b.screenshot("failures")
		b.shows("header", "FAILED", "1 failed, 1 crashed", "2 x NVIDIA H100", "580.65")
		b.shows("#view .body", "Under memcheck", "illegal memory access", "new", "6 reports", "src/graph.cu", "colors[row + 1]",
			"TestBody", "with 2 system frames", "Expected: cudaSuccess", "cordon run build/graph_test --filter Graph.Case0")
		b.shows("#view", "demo::Buffer::~Buffer()")
		b.click("summary", "system frames")
		b.shows("#view", "cudaLaunchKernel")
	})

	t.Run("search and filters", func(t *testing.T) {
		b.open(t, explaintest.Mixed(t, 114))
		b.click("#tabs button", "Tests")
		b.screenshot("tests")
		b.counts("#view .row", 100)
		b.click("#view .more", "14 left")
		b.counts("#view .row", 114)
		b.click("#filters button", "flaky")
		b.counts("#view .row", 1)
		b.shows("#view", "Graph.Case4", "the first try went wrong")
		b.click("#filters button", "flaky")
		b.search("DEMO::color")
		b.counts("#view .row", 1)
		b.search("no such test")
		b.shows("#view", "No tests match.")
	})

	t.Run("findings and rules", func(t *testing.T) {
		b.open(t, explaintest.Mixed(t, 114))
		b.click("#tabs button", "Findings")
		b.screenshot("findings")
		b.shows("#view", "new", "demo::color", "suppressed", "vendor-probe", "gone", "demo::reduce")
		b.click("#tabs button", "Rules")
		b.screenshot("rules")
		b.shows("#view", "vendor-probe", "3 hits", "old-race", "unused, expires soon")
	})

	t.Run("timeline", func(t *testing.T) {
		run := explaintest.Passing(40)
		for i := range run.Tests {
			a := &run.Tests[i].Attempts[0]
			a.Start, a.Duration = run.Started.Add(time.Duration(i/4)*time.Second), 1
		}
		b.open(t, run)
		b.mouse(0.95, 0.95)
		b.shows("#view .body", "--filter Graph.Case36")
		b.mouse(0.1, 0.3)
		b.mouse(0.95, 0.95)
		b.shows("#view .body", "--filter Graph.Case8")
	})

	t.Run("no tests", func(t *testing.T) {
		b.open(t, &result.Run{ExitCode: result.ExitNoTests})
		b.shows("body", "TOO FEW TESTS", "no tests ran", "No tests.")
		b.counts("#verdict.failed", 1)
	})

	t.Run("text stays text", func(t *testing.T) {
		b.open(t, explaintest.Hostile(t, "javascript:"+explaintest.Awkward))
		for _, tab := range []string{"Failures", "Tests", "Findings", "Rules"} {
			b.click("#tabs button", tab)
			b.shows("#view", "</script><img src=x")
			b.counts("img, a", 0)
		}
	})

	t.Run("50,000 tests", func(t *testing.T) {
		run := explaintest.Mixed(t, 50_000)
		log := explaintest.Log(t, strings.Repeat("a line of a test's output\n", 200))
		for i := 100; i < len(run.Tests); i += 100 {
			explaintest.Fail(&run.Tests[i], log)
		}
		size := b.open(t, run)
		const painted = `new Promise(done => requestAnimationFrame(() => setTimeout(() => done(Math.round(performance.now() - began)))))`
		load := b.eval(`var began = 0; ` + painted)
		b.screenshot("large")
		b.shows("#view h2", "500 tests")
		b.click("#tabs button", "Tests")
		b.counts("#view .row", 100)
		b.eval(`addEventListener("beforeinput", () => began = performance.now())`)
		b.search("case")
		broad := b.eval(painted)
		b.search("case49999")
		t.Logf("%.1f MB; painted after %s ms; a search for all took %s ms, for one %s ms", float64(size)/1e6, load, broad, b.eval(painted))
		b.counts("#view .row", 1)
	})
}

func TestLogsAreTrimmedToKeepThePageSmall(t *testing.T) {
	run := explaintest.Passing(1000)
	log := explaintest.Log(t, strings.Repeat("<<<<<<<\n", 1<<17))
	for i := range run.Tests {
		explaintest.Fail(&run.Tests[i], log)
	}
	var page bytes.Buffer
	must(t, Write(&page, run))
	if page.Len() > failuresRoom+2<<20 {
		t.Errorf("the page has %d bytes", page.Len())
	}
	if n := bytes.Count(page.Bytes(), []byte(`"r":"cordon run`)); n != len(run.Tests) {
		t.Errorf("%d tests have their line to paste, want %d", n, len(run.Tests))
	}
}

func TestMergedShardsDoNotOverlap(t *testing.T) {
	run := explaintest.Passing(6)
	for i := range run.Tests {
		a := &run.Tests[i].Attempts[0]
		a.Start, a.Slot, a.GPUs, a.Batch = run.Started, 0, nil, i >= 3
		if a.Batch {
			a.GPUs = []string{"GPU-of-another-host"}
		}
	}
	lanes := lanesOf(run)
	if len(lanes) != 2 || lanes[0].Rows != 3 || lanes[1].Rows != 1 {
		t.Errorf("want a row for each host and one for the batch, got %d lanes, first %+v", len(lanes), lanes[0])
	}
}
