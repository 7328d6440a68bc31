package junit

import (
	"encoding/xml"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// maxReport is GitLab's 30 MB, less room for the indentation and end tags
	// that measuring a case apart from its suite leaves out.
	maxReport = 28_500_000
	// maxFailure is some 400 lines of output: more than readers show well.
	maxFailure = 64 << 10
	// maxOther is for a case that didn't fail, whose output is seldom read.
	maxOther = 8 << 10
	// examples is how many causes have one failure told in full, however
	// little room the others get. Together they take at most 2 MiB.
	examples = 32
)

// pool is bytes that some cases share evenly. What one leaves goes to the rest.
type pool struct {
	bytes, takers, most int
}

// budget keeps a report under maxReport by measuring each case as encoded:
// escaping can make text five times longer.
type budget struct {
	extended bool // cases have file, line and properties
	meter    *xml.Encoder
	written  counter
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func newBudget() *budget {
	b := &budget{}
	b.meter = newEncoder(&b.written)
	return b
}

func (b *budget) measure(v any) int {
	b.written = 0
	_ = b.meter.Encode(v) // An error here recurs when v is written.
	return int(b.written)
}

// divide shares out the room that the bare cases leave: first to an example of
// each cause, then to the other failures, then to the rest.
func (b *budget) divide(root *testsuites, run *result.Run, extended bool) {
	b.extended = extended
	spare := maxReport - b.measureBare(root)
	if extended && spare < examples*maxFailure {
		b.extended = false
		spare = maxReport - b.measureBare(root)
	}

	isExample := map[*result.Result]bool{}
	groups := explain.ByCause(run)
	for _, group := range groups[:min(len(groups), examples)] {
		isExample[group.Tests[0]] = true
	}
	first, failures, others := &pool{most: maxFailure}, &pool{most: maxFailure}, &pool{most: maxOther}
	for _, s := range root.Suites {
		for _, e := range s.Cases.entries {
			switch {
			case !e.wantsText():
				continue
			case isExample[e.Result] || e.ID == "":
				e.pool = first
			case e.outcome == passed || e.outcome == skipped:
				e.pool = others
			default:
				e.pool = failures
			}
			e.pool.takers++
		}
	}
	// Failures seldom use all they may, so reasons to skip keep a tenth.
	reserve := min(max(spare, 0)/10, others.takers*others.most)
	spare -= reserve
	for _, p := range []*pool{first, failures} {
		p.bytes = min(max(spare, 0), p.takers*p.most)
		spare -= p.bytes
	}
	others.bytes = max(spare, 0) + reserve
}

// measureBare returns the size of the report with no text in its cases.
func (b *budget) measureBare(root *testsuites) int {
	total := 0
	for _, s := range root.Suites {
		total += b.measure(s.Testsuite)
		for _, e := range s.Cases.entries {
			e.bare = b.measure(e.render(0, b.extended))
			total += e.bare
		}
	}
	return total
}

// fit returns e's case with as much text as its share pays for.
func (b *budget) fit(e *entry) testcase {
	if p := e.pool; p != nil {
		share := min(p.most, p.bytes/p.takers)
		p.takers--
		for limit := share; limit > 0; {
			tc := e.render(limit, b.extended)
			cost := b.measure(tc) - e.bare
			if cost <= share {
				p.bytes -= cost
				return tc
			}
			limit = min(limit*share/cost, limit*3/4)
		}
	}
	return e.render(0, b.extended)
}
