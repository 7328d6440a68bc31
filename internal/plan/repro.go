package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/suites"
)

// repro writes lines to paste. It spells out the options that matter and names
// no profile, which could also shard, filter or demand a count.
type repro struct {
	cfg  *config.Resolved
	args []string
}

func (r repro) line(t *Test) string {
	words := []string{"cordon", "run"}
	words = append(words, t.Source.target(t.Case)...)
	// A name is enough where the target is one suite; it also holds where
	// another target made the suite's name longer.
	switch {
	case t.Source.Group.Configured && (len(t.Matrix) > 0 || t.Suite != t.Source.Group.Name):
		words = append(words, "--filter", t.BaseID())
	case !t.Case.Unlisted() || t.Name != t.Suite:
		words = append(words, "--filter", stable(t))
	}
	switch {
	case t.Tool == "memcheck":
		words = append(words, "--memcheck")
	case t.Tool != "":
		words = append(words, "--tool", t.Tool)
	case r.cfg.Given["memcheck"] != nil:
		words = append(words, "--memcheck=false")
	}
	for _, o := range reproOptions {
		if o.Group == config.Select && !suites.TraitsOf(t.Kind).OwnSelection {
			continue // only there does it replace a selection of the project's
		}
		for _, value := range r.cfg.Given[o.Name] {
			switch {
			case !o.Switch():
				words = append(words, "--"+o.Name, value)
			case value == "true":
				words = append(words, "--"+o.Name)
			default:
				words = append(words, "--"+o.Name+"="+value)
			}
		}
	}
	if len(r.args) > 0 {
		words = append(append(words, "--"), r.args...)
	}
	return shell.Join(words...)
}

// volatile is what a pytest id may hold that differs in the next process.
var volatile = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}|0x[57][0-9a-f]{11}\b`)

// stable returns the test's name or, if that won't last, a pattern for it.
func stable(t *Test) string {
	function, parameters, _ := strings.Cut(t.Name, "[")
	if !suites.TraitsOf(t.Kind).VolatileNames || !volatile.MatchString(parameters) {
		return t.Name
	}
	return strings.ReplaceAll(function, "-", "?") + "[" + volatile.ReplaceAllString(parameters, "*")
}

var reproOptions = slices.DeleteFunc(config.Options(), func(o config.Option) bool { return !o.Repro })

// target returns the targets that bring c back.
func (s *Source) target(c suites.Case) []string {
	if len(s.typed) == 1 {
		return s.typed
	}
	var targets []string
	for i, path := range s.Paths {
		if within(c.File, path) && !slices.Contains(targets, s.typed[i]) {
			targets = append(targets, s.typed[i])
		}
	}
	if len(targets) == 0 {
		return slices.Compact(slices.Clone(s.typed))
	}
	return targets
}
