package memcheck

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

const (
	todo        = "TODO"
	placeholder = todo + " say why this report is not a bug"

	// draftMonths is about two releases of a CUDA library.
	draftMonths = 6
)

// Draft writes a suppressions file with a rule for each finding that has none:
// the narrowest that will outlast a rebuild or an upgrade. Its reasons are
// placeholders, which Lint reports.
func Draft(w io.Writer, findings []result.Finding, today time.Time) error {
	var rules []*rule
	var notes []string
	byDigest, byID := map[string]*rule{}, map[string]*rule{}
	for _, f := range findings {
		if f.SuppressedBy != "" {
			continue
		}
		r := draftRule(f)
		if len(r.places()) == 0 || !r.wouldHide(f) {
			notes = append(notes, "No rule for "+f.String()+": its report names no code to tie one to.")
			continue
		}
		// Findings that differ only in size share a rule.
		digest := r.digest()
		if byDigest[digest] == nil {
			r.ID = unusedID(slug(f.Kind, cmp.Or(shortName(f.Kernel), f.Error, strings.Split(f.Origin, ".")[0]), digest[:4]), byID)
			r.Expires = today.AddDate(0, draftMonths, 0).Format(time.DateOnly)
			byDigest[digest], byID[r.ID] = r, r
			rules = append(rules, r)
		} else if r = byDigest[digest]; r.Size.Items == nil {
			continue
		}
		if size := sizeOf(&f); size == "" {
			r.Size.Items = nil
		} else if !slices.Contains(r.Size.Items, size) {
			r.Size.Items = append(r.Size.Items, size)
		}
	}
	return writeRules(w, rules, slices.Compact(notes))
}

// wouldHide tries a draft out, since a garbled log can hold names that no
// pattern says.
func (r *rule) wouldHide(f result.Finding) bool {
	trial := *r
	return trial.compile(time.Time{}) == nil && trial.matches(&f)
}

// draftRule returns the rule for f, less its id, expiry and size.
func draftRule(f result.Finding) *rule {
	r := &rule{Reason: placeholder}
	set(&r.Kind, f.Kind)
	// A race from XML has lost its kernel's scope, and its sides say as much.
	if len(f.Race) == 0 || strings.Contains(f.Kernel, "::") {
		set(&r.Kernel, draftFunc(f.Kernel))
	}
	set(&r.Origin, literal(lastingModule(f.Origin)))
	if f.Kind == kindAPIError {
		set(&r.API, f.API)
		set(&r.Error, literal(f.Error))
	}
	if f.Warning {
		set(&r.Level, levelOf(&f))
	}
	if f.Fatal && kernelFilters(f.Kernel) != nil {
		r.Action = actionSkip
	}
	switch {
	case len(f.Race) > 0:
		r.draftRace(f.Race)
	case len(f.Device) > 0 || len(f.Host) == 0:
		set(&r.File, literal(baseName(f.File)))
		if len(f.Device) > 1 {
			set(&r.DeviceStack, draftFunc(shortName(f.Device[0].Func)))
		}
	}
	set(&r.Stack, draftStack(f.Host)...)
	return r
}

func (r *rule) draftRace(sides []result.Access) {
	for _, side := range sides {
		step := "access=" + side.Direction
		if side.Func != "" {
			step += " func=" + draftFunc(shortName(side.Func))
		}
		if side.File != "" {
			step += " file=" + literal(baseName(side.File))
		}
		set(&r.Race, step)
	}
}

// draftStack names the function that made the call. Where that is a Python
// binding, which everything goes through, it names the Python caller too.
func draftStack(host []result.Frame) []string {
	i, caller := firstNamed(host)
	if i < 0 {
		return nil
	}
	var steps []string
	if i > 0 {
		steps = append(steps, ellipsis)
	}
	steps = append(steps, draftFunc(caller.Func))
	if user := culprit(host[i+1:]); strings.HasPrefix(caller.Func, "__pyx_") && !user.System && user.Func != "" {
		steps = append(steps, ellipsis, draftFunc(user.Func))
	}
	return steps
}

func draftFunc(name string) string {
	if bare := bareName(name); strings.Contains(bare, "*") {
		return regexpPrefix + regexp.QuoteMeta(bare)
	}
	return literal(lastingFunc(name))
}

// literal keeps a glob from being read as a regular expression, as "re::f" would be.
func literal(glob string) string {
	if strings.HasPrefix(glob, regexpPrefix) {
		return regexpPrefix + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*")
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

func slug(words ...string) string {
	return strings.Trim(notWord.ReplaceAllString(strings.Join(words, "-"), "-"), "-")
}
