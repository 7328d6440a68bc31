package worker

import (
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
	"github.com/cordon-ci/cordon/memcheck"
)

// unread returns the reports that have come since the last call.
func (p *parent) unread() memcheck.Report {
	report, end := p.check.read(p.offset)
	p.offset, p.printed = end, p.printed+report.Printed
	return report
}

// strays makes sure that no report goes unjudged for having come before
// the first child, between two, or after the last.
func (p *parent) strays(ended bool) []verdict.Sighting {
	if p.check == nil {
		return nil
	}
	report := p.unread()
	if ended { // the summary is of the whole log
		whole, _ := p.check.read(0)
		if report.Problems = whole.Problems; whole.Unchecked() != "" && p.printed < p.check.options.PrintLimit {
			report.Problems = []string{whole.Unchecked()}
		}
	}
	stray := result.Incident{Findings: result.Open(p.shop.excuse(p.lastJob, report.Findings))}
	if len(stray.Findings) == 0 && len(report.Problems) == 0 {
		return nil
	}
	stray.Message = strings.Join(append(report.Problems, "the sanitizer left this outside any forked test; try --no-fork"), "; ")
	for _, t := range p.lastJob.Tests {
		stray.Suspects = append(stray.Suspects, t.ID)
	}
	return []verdict.Sighting{{Incident: stray}}
}
