package ctest

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// entryProgram applies an entry's properties around the program that runs it.
type entryProgram struct {
	entry   *entry
	inner   framework.Program
	library *framework.Library        // of inner; nil if the entry runs whole
	listed  map[string]framework.Case // as inner knows them, by the names that we gave them
	renamed map[string]string         // the names that we gave them, by inner's
	caveat  caveat
}

// caveat is why an entry that is a framework's program runs whole.
type caveat struct {
	warning string
	empty   bool // it selects no case, so it can fail but not pass
}

// program returns p, as a Batcher if its rules can tell the cases of one
// process apart.
func (p *entryProgram) program() framework.Program {
	if _, ok := p.inner.(framework.Batcher); ok && p.entry.rules.restate(p.library) {
		return entryBatcher{p}
	}
	return p
}

type entryBatcher struct{ *entryProgram }

func (b entryBatcher) Progress(line string) (name string, failed, ok bool) {
	name, failed, ok = b.inner.(framework.Batcher).Progress(line)
	name, known := b.renamed[name]
	return name, failed, ok && known
}

// Group returns c's name as far as the end of its group in the inner program. An
// entry that is named otherwise is a group of its own.
func (b entryBatcher) Group(c framework.Case) string {
	if inner, ok := b.inner.(framework.Grouper); ok {
		group := inner.Group(b.listed[c.Name])
		if i := strings.LastIndex(c.Name, group); i >= 0 {
			return c.Name[:i+len(group)]
		}
	}
	return c.Name
}

// inward returns l with its cases as the inner program knows them.
func (p *entryProgram) inward(l framework.Launch) framework.Launch {
	l.Cases = slices.Clone(l.Cases)
	for i, c := range l.Cases {
		l.Cases[i] = p.listed[c.Name]
	}
	return l
}

func (p *entryProgram) Command(l framework.Launch) (isolate.Command, error) {
	e := p.entry
	// Files are checked only now, since a fixture may make them.
	if path := e.command[0]; strings.Contains(path, "/") && !framework.IsFile(framework.Resolve(e.Dir, path)) {
		return isolate.Command{}, fmt.Errorf("%w: %s does not exist; build it first", framework.ErrUnrunnable, path)
	}
	for _, file := range e.RequiredFiles {
		if _, err := os.Stat(framework.Resolve(e.Dir, file)); err != nil {
			return isolate.Command{}, fmt.Errorf("%w: check REQUIRED_FILES: %w", framework.ErrUnrunnable, err)
		}
	}
	env, err := e.environment(l.Env)
	if err != nil {
		return isolate.Command{}, err
	}
	l.Env = slices.Concat(env, e.resourceEnv(l))
	return p.inner.Command(p.inward(l))
}

func (p *entryProgram) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	l = p.inward(l)
	outcomes, rules := p.inner.Judge(l, r), p.entry.rules
	if p.entry.wrapped && !r.Exit.OK() {
		r.Exit = isolate.Exit{Code: 1} // all that the wrapper would have let the rules see
	}
	if p.library == nil {
		o := rules.whole(outcomes[0], r)
		if o.Warning = cmp.Or(o.Warning, p.caveat.warning); p.caveat.empty && o.Status == result.Passed {
			o = framework.NewOutcome(result.Skipped, "the entry's arguments select none of its program's test cases")
		}
		return []framework.Outcome{o}
	}
	if inner, ok := p.inner.(framework.Capturer); ok {
		printed, failed := inner.Captured(l)
		if r.Output += printed; failed {
			rules.skipCode = nil // it may exit with its count of failures
		}
	}
	r.Output = p.library.FilterEcho.ReplaceAllString(r.Output, "")
	var own map[string]string
	if len(outcomes) > 1 {
		// The record says which of them skipped or failed; the banners would blame all.
		rules.skip = nil
		r.Output, own = p.divide(withoutBanner(r.Output, p.library.FailedBanner))
	}
	for i, o := range outcomes {
		seen := r
		if seen.Output += own[l.Cases[i].Name]; o.Status.Red() {
			// gtest calls a test skipped when its suite's set-up fails.
			seen.Output = withoutBanner(seen.Output, p.library.SkippedBanner)
		}
		outcomes[i] = rules.recorded(o, seen)
	}
	return outcomes
}

// divide cuts the output of a shared process into what came before any case, and
// what came after the start of each, so that no case answers for another's words.
func (p *entryProgram) divide(output string) (opening string, own map[string]string) {
	batcher, ok := p.inner.(framework.Batcher)
	if !ok {
		return output, nil
	}
	own = map[string]string{}
	current, from, at := "", 0, 0
	for line := range strings.Lines(output) {
		if name, failed, ok := batcher.Progress(strings.TrimSuffix(line, "\n")); ok && !failed {
			if _, known := p.renamed[name]; known {
				own[current] += output[from:at]
				current, from = name, at
			}
		}
		at += len(line)
	}
	own[current] += output[from:]
	return own[""], own
}

// withoutBanner removes each banner from the output, with the rest of its line.
func withoutBanner(output, banner string) string {
	if banner == "" {
		return output
	}
	return regexp.MustCompile(regexp.QuoteMeta(banner)+".*").ReplaceAllString(output, "")
}

// assemble names the parts' cases and gives them their programs. Entries that
// differ only in the one case that they select share a program.
func assemble(entries []*entry, parts []part) (cases []framework.Case) {
	names, programs := framework.Namer{}, map[string]*entryProgram{}
	for _, e := range entries {
		names.Unique(e.needs.Entry)
	}
	for i, e := range entries {
		part := parts[i]
		p := programs[part.sharing]
		// A case that is registered twice can't run twice in one process.
		if p == nil || part.sharing == "" || slices.ContainsFunc(part.cases, func(c framework.Case) bool { return p.renamed[c.Name] != "" }) {
			p = &entryProgram{entry: e, inner: part.program, library: part.library, listed: map[string]framework.Case{}, renamed: map[string]string{}, caveat: part.caveat}
			programs[part.sharing] = p
		}
		files := e.programs()
		libraryPath := e.libraryPath()
		for _, listed := range part.cases {
			c := listed
			c.Files, c.LibraryPath, c.FormerName, c.Relist = files, libraryPath, "", part.relist
			c.Name, c.Needs, c.Markers = e.needs.Entry, &e.needs, slices.Concat(e.Labels, c.Markers)
			switch {
			case part.split:
				c.Name = names.Unique(e.needs.Entry + "/" + listed.Name)
				if listed.FormerName != "" {
					c.FormerName = e.needs.Entry + "/" + listed.FormerName
				}
			case part.name != "":
				c.Name, c.FormerName = names.Unique(part.name), e.needs.Entry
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
