package rules

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

const (
	todo = "TODO"
	// Placeholder is the reason of a rule that still needs one.
	Placeholder = todo + " say why this report is not a bug"

	// draftMonths is about two releases of a CUDA library.
	draftMonths = 6
)

// Draft writes a suppressions file with a rule for each finding that has none:
// the narrowest that will outlast a rebuild or an upgrade. Its reasons are
// placeholders, which Lint reports.
func Draft(table check.Table, w io.Writer, findings []result.Finding, today time.Time) error {
	var rules []*Rule
	var notes []string
	byDigest, byID := map[string]*Rule{}, map[string]*Rule{}
	for _, f := range findings {
		if f.SuppressedBy != "" {
			continue
		}
		r := draftRule(table, &f)
		if !r.serves(table, f) {
			notes = append(notes, "No rule for "+f.String()+": its report names no code that a rule could match.")
			continue
		}
		// Findings that differ only in size share a rule.
		digest := r.Digest()
		if byDigest[digest] == nil {
			r.ID = UnusedID(Slug(f.Kind, cmp.Or(symbol.Short(f.Kernel), f.Error, strings.Split(f.Origin, ".")[0]), digest[:4]), byID)
			r.Expires = today.AddDate(0, draftMonths, 0).Format(time.DateOnly)
			byDigest[digest], byID[r.ID] = r, r
			rules = append(rules, r)
			if r.onlyAt(table, check.StopsItself) {
				notes = append(notes, "A test that causes the "+f.Kind+" of rule "+r.ID+" on purpose also needs an override with expect-fault.")
			}
		} else if r = byDigest[digest]; r.Size.Items == nil {
			continue
		}
		if size := sizeOf(&f); size == "" {
			r.Size.Items = nil
		} else if !slices.Contains(r.Size.Items, size) {
			r.Size.Items = append(r.Size.Items, size)
		}
	}
	return Write(w, rules, slices.Compact(notes))
}

// DraftOne returns a suppressions file with just the rule for f, or "" if its report
// names no code to tie one to. The rule has this reason, and does not expire.
// If any tests are named, it applies only to those.
func DraftOne(table check.Table, f result.Finding, reason string, tests ...string) string {
	r := draftRule(table, &f)
	r.Reason, r.Tests.Items = reason, tests
	var file strings.Builder
	if !r.serves(table, f) || Write(&file, []*Rule{r}, nil) != nil {
		return ""
	}
	return file.String()
}

// serves reports whether a draft is tied to some code, and hides f. It tries the
// draft out, since a garbled log can hold names that no pattern says.
func (r *Rule) serves(table check.Table, f result.Finding) bool {
	trial := *r
	return len(r.places()) > 0 && trial.compile(table, time.Time{}) == nil && trial.matches(&f)
}

// draftRule returns the rule for f, less its id, expiry and size.
func draftRule(table check.Table, f *result.Finding) *Rule {
	r := &Rule{Reason: Placeholder}
	set(&r.Kind, f.Kind)
	// A race from XML has lost its kernel's scope, and its sides say as much.
	if len(f.Race) == 0 || strings.Contains(f.Kernel, "::") {
		set(&r.Kernel, draftFunc(f, f.Kernel))
	}
	for _, name := range finding.TemplateNames(f) {
		set(&r.Template, literal(name))
	}
	set(&r.Origin, literal(symbol.LastingModule(f.Origin)))
	if f.Kind == finding.APIError {
		set(&r.API, f.API)
		set(&r.Error, literal(f.Error))
	}
	if f.Warning {
		set(&r.Level, levelOf(f))
	}
	if f.Fatal && symbol.IsPlain(f.Kernel) && !r.onlyAt(table, check.StopsItself) {
		r.Action = actionSkip
	}
	switch {
	case len(f.Race) > 0:
		r.draftRace(f)
	case len(f.Device) > 0 || len(f.Host) == 0:
		set(&r.File, literal(symbol.BaseName(f.File)))
		if len(f.Device) > 1 {
			set(&r.DeviceStack, draftFunc(f, symbol.Short(f.Device[0].Func)))
		}
	}
	set(&r.Stack, draftStack(f)...)
	return r
}

func (r *Rule) draftRace(f *result.Finding) {
	for _, side := range f.Race {
		step := "access=" + side.Direction
		if side.Func != "" {
			step += " func=" + draftFunc(f, symbol.Short(side.Func))
		}
		if side.File != "" {
			step += " file=" + literal(symbol.BaseName(side.File))
		}
		set(&r.Race, step)
	}
}

// draftStack names the function that made the call. Where that is a Python
// binding, which everything goes through, it names the Python caller too.
func draftStack(f *result.Finding) []string {
	host := f.Host
	i, caller := finding.FirstNamed(host)
	if i < 0 {
		return nil
	}
	var steps []string
	if i > 0 {
		steps = append(steps, Ellipsis)
	}
	steps = append(steps, draftFunc(f, caller.Func))
	if user := finding.Culprit(host[i+1:]); strings.HasPrefix(caller.Func, "__pyx_") && !user.System && user.Func != "" {
		steps = append(steps, Ellipsis, draftFunc(f, user.Func))
	}
	return steps
}

// draftFunc returns the pattern for a function in f, in any build.
func draftFunc(f *result.Finding, name string) string {
	if expr := finding.LastingLoop(f, name); expr != "" {
		return RegexpPrefix + expr
	}
	if bare := symbol.Bare(name); strings.Contains(bare, "*") {
		return RegexpPrefix + regexp.QuoteMeta(bare)
	}
	return literal(symbol.LastingFunc(name))
}

// literal keeps a glob from being read as a regular expression, as "re::f" would be.
func literal(glob string) string {
	if strings.HasPrefix(glob, RegexpPrefix) {
		return RegexpPrefix + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
	}
	return glob
}

// set adds the items that are not empty.
func set(v *yamlfile.Value, items ...string) {
	for _, item := range items {
		if item != "" {
			v.Items = append(v.Items, item)
		}
	}
}

var notWord = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// Slug joins words into an id.
func Slug(words ...string) string {
	return strings.Trim(notWord.ReplaceAllString(strings.Join(words, "-"), "-"), "-")
}
