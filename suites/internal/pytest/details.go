package pytest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// These bound what one test adds to the journal and to every report.
const (
	maxProperties = 100
	maxDetail     = 1000 // bytes of a property's name or value, or of a warning
)

// remarks is what the plugin said of a test beside its result.
type remarks struct {
	result.Details
	warnings []string
	risk     result.Risk
}

// remarksOf sorts the records of cordon_details.py and cordon_blind.py by the name of their test.
func (p *tree) remarksOf(records []record) map[string]*remarks {
	all, test := map[string]*remarks{}, ""
	var allBlind []string
	for _, r := range records {
		if r.Event == "started" {
			test = r.Name
		}
		if all[test] == nil {
			all[test] = &remarks{}
		}
		property := result.Property{Name: clip.String(r.Key, maxDetail), Value: clip.String(r.Value, maxDetail)}
		switch m := all[test]; r.Event {
		case "property":
			m.Properties = appendNew(m.Properties, property)
		case "suite property":
			m.SuiteProperties = appendNew(m.SuiteProperties, property)
		case "raised":
			m.Raised = appendNew(m.Raised, oneLine(r.Message))
		case "failed at":
			if m.FailedAt == nil { // a teardown may fail too
				m.FailedAt = &result.FailingLine{File: r.Path, Line: r.Line, Check: oneLine(r.Message)}
			}
		case "blind":
			m.BlindStatistics = appendNew(m.BlindStatistics, r.Message)
		case "all blind":
			allBlind = appendNew(allBlind, r.Message)
		case "caveat":
			m.warnings, m.risk = appendNew(m.warnings, oneLine(r.Message)), r.Risk
		case "wrote":
			if first, _ := p.writers.LoadOrStore(r.Path, test); first != test {
				m.warnings = appendNew(m.warnings, fmt.Sprintf(
					"a plugin or conftest writes %s anew as each process ends, so it lacks the other processes' tests; make it with plain pytest", r.Path))
			}
		}
	}
	for _, m := range all {
		for _, name := range allBlind {
			m.BlindStatistics = appendNew(m.BlindStatistics, name)
		}
	}
	return all
}

// addTo puts the remarks, if there are any, in their test's outcome.
func (m *remarks) addTo(o *framework.Outcome) {
	if m == nil {
		return
	}
	if !o.Status.Red() || o.Status == result.Crashed { // its failure was set aside, or worse followed
		m.FailedAt = nil
	}
	o.Details, o.Risk = &m.Details, m.risk
	o.Warning = strings.Trim(o.Warning+"\n"+strings.Join(m.warnings, "\n"), "\n")
}

// collectingRaised returns notes on the warnings that the listing raised.
func collectingRaised(raised []string) (notes []string) {
	const shown = 5
	slices.Sort(raised)
	raised = slices.Compact(raised)
	for _, text := range raised[:min(shown, len(raised))] {
		notes = append(notes, "collecting raised "+text)
	}
	if len(raised) > shown {
		notes = append(notes, fmt.Sprintf("collecting raised %d more; `pytest --collect-only` shows all", len(raised)-shown))
	}
	return notes
}

// appendNew leaves out repeats, which come of a plugin that runs a test again.
func appendNew[T comparable](list []T, value T) []T {
	if len(list) == maxProperties || slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(clip.String(text, maxDetail)), " ")
}
