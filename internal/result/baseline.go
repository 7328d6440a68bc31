package result

// Signatures returns those of the report's findings that no rule suppressed.
func (e *Earlier) Signatures() map[string]bool {
	known := map[string]bool{}
	for _, f := range e.AllFindings() {
		if f.SuppressedBy == "" {
			known[f.Signature] = true
		}
	}
	return known
}

// AllFindings returns every finding in the report.
func (e *Earlier) AllFindings() []Finding {
	all := e.Findings
	for _, t := range e.Tests {
		all = append(all, t.Findings...)
	}
	for _, i := range e.Incidents {
		all = append(all, i.Findings...)
	}
	return all
}

// Compare marks each unsuppressed finding New or Known, and with tolerate set
// excuses the known ones.
func Compare(findings []Finding, known map[string]bool, tolerate bool) {
	for i := range findings {
		switch f := &findings[i]; {
		case f.SuppressedBy != "":
		case known[f.Signature]:
			f.Baseline, f.Tolerated = Known, tolerate
		default:
			f.Baseline = New
		}
	}
}
