package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/shell"
	"github.com/cordon-ci/cordon/suites"
)

// maxFilters is how many tests a line to paste names. Beyond that it is no
// longer a line, and repeats the run's own filters instead.
const maxFilters = 32

// repro writes lines to paste: "cordon run", targets, filters, the flags that
// give the line this run's settings, and the test programs' arguments.
type repro struct {
	cfg     *config.Resolved
	args    []string
	targets []string                // those of the whole run
	sources map[string]*Source      // by id, of the tests whose listing added arguments
	needs   map[entry]*suites.Needs // of each selected entry of a build system
	endings map[config.Rerun]string // what follows the filters; a run has only a few
}

func newRepro(cfg *config.Resolved, sources []*Source, args []string, tests []*Test) *repro {
	r := &repro{cfg: cfg, args: args, sources: map[string]*Source{}, needs: map[entry]*suites.Needs{}, endings: map[config.Rerun]string{}}
	for i, s := range sources {
		if i == 0 || s.Group != sources[i-1].Group {
			r.targets = append(r.targets, s.Group.asTyped()...)
		}
	}
	for _, t := range tests {
		if len(t.Source.Listing.Args) > 0 {
			r.sources[t.ID] = t.Source
		}
		if needs := t.Case.Needs; needs != nil {
			r.needs[entry{t.Source, needs.Entry}] = needs
		}
	}
	return r
}

// give gives each test its line to paste.
func (r *repro) give(tests []*Test) {
	for _, t := range tests {
		switch file := t.SharedFile; {
		case file == nil:
			t.Repro = r.line(t, stable(t))
		case t == file.Tests[0] || t.XFail.Holds() != file.Tests[0].XFail.Holds():
			t.Repro = r.line(t, filePattern(t))
		default:
			t.Repro = file.Tests[0].Repro
		}
	}
}

// line returns the line that runs t, after the tests that it is meant to follow.
// It calls t by name, which is t's own or a pattern for it.
func (r *repro) line(t *Test, name string) string {
	targets, filters := t.Source.target(t.Case), []string{name}
	switch g := t.Source.Group; {
	case g.Configured && (len(t.Matrix) > 0 || t.Suite != g.Name):
		// Only an id tells the test from its namesakes in the suite, and an id
		// depends on which of the suite's programs are listed together.
		if filters = []string{idPattern(t, name)}; t.Suite != g.Name {
			targets = g.asTyped()
		}
	case t.Case.Unlisted() && t.Name == t.Suite:
		filters = nil // it stands for the whole target
	}
	earlier, all := r.predecessors(t)
	if filters = append(earlier, filters...); !all {
		filters = r.cfg.Filter
	}
	several := len(earlier) > 0 || !all || t.SharedFile != nil
	line := r.join(targets, filters, config.Rerun{Tools: t.Tool, Several: several, XFail: t.XFail.Holds()})
	return line + r.addedBy(t.Source)
}

// addedBy returns the end of a line that has the arguments which the source's
// listing chose, such as a seed.
func (r *repro) addedBy(s *Source) string {
	switch added := s.Listing.Args; {
	case len(added) == 0:
		return ""
	case len(r.args) == 0:
		return " -- " + r.cfg.Secrets.Shell(added...)
	default:
		return " " + r.cfg.Secrets.Shell(added...)
	}
}

// together returns the line that runs the tests with these ids as this run did:
// in one process if it has batches.
func (r *repro) together(ids []string, tools ...string) string {
	targets, added := r.targets, ""
	// Another suite's programs might refuse what a listing added.
	if s := r.soleSource(ids); s != nil {
		targets, added = s.Group.asTyped(), r.addedBy(s)
	}
	if len(ids) == 0 || len(ids) > maxFilters {
		ids = r.cfg.Filter
	}
	line := config.Rerun{Tools: strings.Join(tools, ","), Several: true, OneJob: r.cfg.Isolate != config.PerTest}
	return r.join(targets, ids, line) + added
}

// soleSource returns the one of r.sources that all these ids have, or nil.
func (r *repro) soleSource(ids []string) *Source {
	if len(ids) == 0 || slices.ContainsFunc(ids, func(id string) bool { return r.sources[id] != r.sources[ids[0]] }) {
		return nil
	}
	return r.sources[ids[0]]
}

func (r *repro) join(targets, filters []string, line config.Rerun) string {
	line.Filtered = len(filters) > 0
	ending, known := r.endings[line]
	if !known {
		words := r.cfg.RerunFlags(line)
		if len(r.args) > 0 {
			words = slices.Concat(words, []string{"--"}, r.args)
		}
		if len(words) > 0 {
			ending = " " + r.cfg.Secrets.Shell(words...)
		}
		r.endings[line] = ending
	}
	words := append([]string{"cordon", "run"}, targets...)
	for _, filter := range filters {
		words = append(words, "--filter", filter)
	}
	for i, word := range words {
		// As in an id, only parameters can be secrets.
		if words[i] = shell.Join(word); maskParameters(r.cfg.Secrets, word) != word {
			words[i] = r.cfg.Secrets.Shell(word)
		}
	}
	return strings.Join(words, " ") + ending
}

// predecessors returns the selected entries that end before t starts, and that
// selecting t does not bring in: for a fixture's clean-up, those that used the
// fixture. It reports false, and none, if there are too many to name.
func (r *repro) predecessors(t *Test) (names []string, all bool) {
	if t.Case.Needs == nil {
		return nil, true
	}
	queue := []*suites.Needs{t.Case.Needs}
	for i := 0; i < len(queue); i++ {
		for _, name := range queue[i].After {
			needs := r.needs[entry{t.Source, name}]
			if needs == nil || name == t.Case.Needs.Entry || slices.Contains(queue, needs) {
				continue
			}
			if queue = append(queue, needs); len(queue) > maxFilters {
				return nil, false
			}
			if !slices.Contains(queue[i].Requires, name) {
				names = append(names, name)
			}
		}
	}
	return names, true
}

// asTyped returns the targets that stand for all of g.
func (g *Group) asTyped() []string {
	if g.noTarget {
		return nil
	}
	if g.targets == nil {
		return []string{g.Name}
	}
	return g.targets
}

// volatile is what a pytest id may hold that differs in the next process.
var volatile = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}|0x[57][0-9a-f]{11}\b`)

// stable returns the test's name or, if that plainly won't last, a pattern for it.
func stable(t *Test) string {
	function, parameters, _ := strings.Cut(t.Name, "[")
	if !suites.TraitsOf(t.Kind).VolatileNames || !volatile.MatchString(parameters) {
		return t.Name
	}
	return inPattern(function) + "[" + volatile.ReplaceAllString(parameters, "*")
}

// anyParameters returns a pattern for the test's name, whatever its parameters.
func anyParameters(t *Test) string {
	function, _, parametrized := strings.Cut(t.Name, "[")
	if !parametrized {
		return t.Name
	}
	return inPattern(function) + "[*]"
}

// idPattern returns the test's base id, with name in the place of its own.
func idPattern(t *Test, name string) string {
	matrix, ok := strings.CutPrefix(t.BaseID(), t.Suite+"::"+t.Name)
	if name == t.Name || !ok {
		return t.BaseID()
	}
	return inPattern(t.Suite) + "::" + name + strings.ReplaceAll(inPattern(matrix), ":", "?")
}

// inPattern keeps a hyphen from beginning the part of a filter that leaves tests out.
func inPattern(text string) string { return strings.ReplaceAll(text, "-", "?") }

// target returns the targets that bring c back. Those of one source are listed
// together: they decide its settings and its tests' names, and importing one can
// change a result in another. So all are kept, unless they are too many for a line.
func (s *Source) target(c suites.Case) []string {
	if s.Group.noTarget {
		return nil
	}
	if len(s.typed) <= maxFilters {
		return slices.Compact(slices.Clone(s.typed))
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
