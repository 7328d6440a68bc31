package memcheck

import (
	"io"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/result"
)

// Rules is a set of suppressions. It is safe for concurrent use.
type Rules = rules.Set

// LoadRules reads suppressions files for the sanitizer's findings. A rule holds
// up to and including the day on which it expires. An error in a file names its line.
func LoadRules(paths []string, today time.Time) (*Rules, error) {
	return rules.Load(check.Table{Checker()}, paths, today)
}

// Draft writes a suppressions file with a rule for each finding that has none:
// the narrowest that will outlast a rebuild or an upgrade. Its reasons are
// placeholders, which Lint reports.
func Draft(w io.Writer, findings []result.Finding, today time.Time) error {
	return rules.Draft(check.Table{Checker()}, w, findings, today)
}

// Caution returns a warning if f is an invalid access in a library that a rule
// hides, and otherwise "".
func Caution(f result.Finding) string { return rules.Caution(f) }
