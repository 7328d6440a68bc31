package html

import (
	"flag"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var pages = flag.String("pages", "", "the `files` for BenchmarkPages, with commas between them")

// BenchmarkPages measures the pages that different versions made of one large run.
// They take turns, so that all meet the same load. Each figure is a median.
func BenchmarkPages(b *testing.B) {
	if *pages == "" {
		b.Skip("no -pages")
	}
	for _, name := range slices.Sorted(maps.Keys(browsers)) {
		b.Run(name, func(b *testing.B) {
			reader := browsers[name](b)
			reader.resize(laptop)
			times := map[string][]float64{}
			for b.Loop() {
				for page := range strings.SplitSeq(*pages, ",") {
					path, err := filepath.Abs(page)
					must(b, err)
					for step, ms := range reader.timeSteps("file://" + path) {
						key := filepath.Base(page) + ":" + step
						times[key] = append(times[key], ms)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for step, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2], step+"-ms")
			}
		})
	}
}

// timeSteps returns the milliseconds until the page is painted: after it is
// opened, and after a search for every test and for one. The tests are
// named Case0 to Case49999.
func (b *browser) timeSteps(page string) map[string]float64 {
	const painted = `new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`
	search := func(text string) float64 {
		return b.number(`(async (box, began) => {
			box.value = "` + text + `";
			box.dispatchEvent(new Event("input", {bubbles: true}));
			return await ` + painted + ` - began;
		})(document.getElementById("search"), performance.now())`)
	}
	b.open("about:blank")
	b.open(page)
	times := map[string]float64{"open": b.number(painted)}
	b.click("#tabs > *", "Tests")
	times["find-all"], times["find-one"] = search("case"), search("case49999")
	b.counts("#view .row", 1)
	return times
}
