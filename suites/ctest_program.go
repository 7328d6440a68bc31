package suites

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// ctestProgram applies an entry's properties around the program that runs it.
type ctestProgram struct {
	entry   *entry
	inner   Program
	listed  map[string]Case   // as inner knows them, by the names that we gave them
	renamed map[string]string // the names that we gave them, by inner's
	caveat  caveat
}

// caveat is why an entry that is a framework's program runs whole.
type caveat struct {
	warning string
	empty   bool // it selects no case, so it can fail but not pass
}

// program returns p, as a Batcher if its rules can tell the cases of one
// process apart.
func (p *ctestProgram) program() Program {
	if _, ok := p.inner.(Batcher); ok && p.entry.rules.restateGTest() {
		return ctestBatcher{p}
	}
	return p
}

type ctestBatcher struct{ *ctestProgram }

func (b ctestBatcher) Progress(line string) (name string, failed, ok bool) {
	name, failed, ok = b.inner.(Batcher).Progress(line)
	name, known := b.renamed[name]
	return name, failed, ok && known
}

// inward returns l with its cases as the inner program knows them.
func (p *ctestProgram) inward(l Launch) Launch {
	l.Cases = slices.Clone(l.Cases)
	for i, c := range l.Cases {
		l.Cases[i] = p.listed[c.Name]
	}
	return l
}

func (p *ctestProgram) Command(l Launch) (isolate.Command, error) {
	e := p.entry
	// Files are checked only now, since a fixture may make them.
	if path := e.command[0]; strings.Contains(path, "/") && !isFile(resolve(e.Dir, path)) {
		return isolate.Command{}, fmt.Errorf("%s does not exist; build it first", path)
	}
	for _, file := range e.RequiredFiles {
		if _, err := os.Stat(resolve(e.Dir, file)); err != nil {
			return isolate.Command{}, fmt.Errorf("check REQUIRED_FILES: %w", err)
		}
	}
	env, err := e.environment(l.Env)
	if err != nil {
		return isolate.Command{}, err
	}
	l.Env = slices.Concat(env, resourceEnv(e.devices, l.GPUs))
	return p.inner.Command(p.inward(l))
}

func (p *ctestProgram) Judge(l Launch, r ProcessResult) []Outcome {
	l = p.inward(l)
	outcomes, rules := p.inner.Judge(l, r), p.entry.rules
	if p.entry.wrapped && !r.Exit.OK() {
		r.Exit = isolate.Exit{Code: 1} // all that the wrapper would have let the rules see
	}
	switch inner := p.inner.(type) {
	case *command:
		o := rules.whole(outcomes[0], r)
		if o.Warning = cmp.Or(o.Warning, p.caveat.warning); p.caveat.empty && o.Status == result.Passed {
			o = outcome(result.Skipped, "its program has no test case that it selects")
		}
		return []Outcome{o}
	case *catch2:
		printed, failed := inner.captured(l)
		if r.Output += printed; failed {
			rules.skipCode = nil // Catch2 may exit with its count of failures
		}
	}
	r.Output = filterEcho.ReplaceAllString(r.Output, "")
	if len(outcomes) > 1 {
		// The record says which of them skipped or failed; the banners would blame all.
		rules.skip, r.Output = nil, gtestFailedBanner.ReplaceAllString(r.Output, "")
	}
	for i, o := range outcomes {
		outcomes[i] = rules.recorded(o, r)
	}
	return outcomes
}

// assemble names the parts' cases and gives them their programs. Entries that
// differ only in the one case that they select share a program.
func assemble(entries []*entry, parts []part) (cases []Case) {
	names, programs := namer{}, map[string]*ctestProgram{}
	for _, e := range entries {
		names.unique(e.needs.Entry)
	}
	for i, e := range entries {
		part := parts[i]
		p := programs[part.sharing]
		// A case that is registered twice can't run twice in one process.
		if p == nil || part.sharing == "" || slices.ContainsFunc(part.cases, func(c Case) bool { return p.renamed[c.Name] != "" }) {
			p = &ctestProgram{entry: e, inner: part.program, listed: map[string]Case{}, renamed: map[string]string{}, caveat: part.caveat}
			programs[part.sharing] = p
		}
		for _, listed := range part.cases {
			c := listed
			c.Name, c.Needs, c.markers = e.needs.Entry, &e.needs, slices.Concat(e.Labels, c.markers)
			if part.split {
				c.Name = names.unique(c.Name + "/" + listed.Name)
			}
			if c.File == "" {
				c.File, c.Line = e.file, e.line
			}
			p.listed[c.Name], p.renamed[listed.Name], c.Program = listed, c.Name, p.program()
			cases = append(cases, c)
		}
	}
	return cases
}
