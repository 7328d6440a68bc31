// Package rules suppresses the findings that are not the user's to fix, whichever
// checker made them.
//
// A rule is one entry of a suppressions file. Its keys, such as kind and kernel,
// each hold patterns, and compile to a matcher; a rule matches a finding if all
// of its matchers do. A key places a finding if it says in whose code the finding
// is. To draft is to write the rule for a finding, and to lint is to say what is
// wrong with a rule that loads. docs/suppressions.md describes the file.
package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

const (
	actionIgnore = "ignore"
	actionSkip   = "skip-kernel"

	// soonDays gives a weekly job four chances to warn of an expiry.
	soonDays = 30
)

// Set is a set of suppressions. It is safe for concurrent use.
type Set struct {
	table check.Table
	rules []*Rule
	byID  map[string]*Rule
	index index
}

// Rule is one entry of a suppressions file.
type Rule struct {
	Pos     yamlfile.Pos
	ID      string `yaml:"id"`
	Reason  string `yaml:"reason"`
	Link    string `yaml:"link"`
	Expires string `yaml:"expires"`
	Action  string `yaml:"action"`

	Tool        yamlfile.Value `yaml:"tool"`
	Kind        yamlfile.Value `yaml:"kind"`
	Level       yamlfile.Value `yaml:"level"`
	Kernel      yamlfile.Value `yaml:"kernel"`
	Template    yamlfile.Value `yaml:"template"`
	File        yamlfile.Value `yaml:"file"`
	API         yamlfile.Value `yaml:"api"`
	Error       yamlfile.Value `yaml:"error"`
	Space       yamlfile.Value `yaml:"space"`
	Size        yamlfile.Value `yaml:"size"`
	Origin      yamlfile.Value `yaml:"origin"`
	Race        yamlfile.Value `yaml:"race"`
	DeviceStack yamlfile.Value `yaml:"device-stack"`
	Stack       yamlfile.Value `yaml:"stack"`
	Backtrace   yamlfile.Value `yaml:"backtrace"`
	Tests       yamlfile.Value `yaml:"tests"`

	matchers      []matcher
	expired, soon bool
	builtin       bool
}

// Load reads suppressions files for the table's checkers, or for the word [Builtin]
// their own rules. A rule holds up to and including the day on which it expires. An
// error in a file names its line.
func Load(table check.Table, paths []string, today time.Time) (*Set, error) {
	var all []*Rule
	loaded := map[string]bool{}
	for _, path := range paths {
		abs, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if loaded[abs] {
			continue
		}
		loaded[abs] = true
		rules, err := read(table, path)
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
	}
	return newSet(table, all, today)
}

// document is the whole of a suppressions file.
type document struct {
	Suppressions []*Rule `yaml:"suppressions"`
}

func read(table check.Table, path string) ([]*Rule, error) {
	switch {
	case IsBuiltin(path, path):
		return builtin(table)
	case strings.EqualFold(filepath.Ext(path), ".xml"):
		return nil, fmt.Errorf(`%s: suppressions are YAML; convert NVIDIA's XML with "cordon suppress import"`, path)
	}
	var f document
	err := yamlfile.Load(path, &f)
	return f.Suppressions, err
}

func newSet(table check.Table, rules []*Rule, today time.Time) (*Set, error) {
	byID := map[string]*Rule{}
	for _, r := range rules {
		if err := r.compile(table, today); err != nil {
			return nil, err
		}
		if r.ID == "" {
			r.ID = UnusedID("rule-"+r.Digest(), byID)
		} else if other := byID[r.ID]; other != nil {
			return nil, r.Pos.Errorf("duplicate id %q, also at %s; give each rule its own", r.ID, other.Pos)
		}
		byID[r.ID] = r
	}
	return &Set{table: table, rules: rules, byID: byID, index: newIndex(rules)}, nil
}

// UnusedID returns base, with a number after it if that id is taken.
func UnusedID(base string, taken map[string]*Rule) string {
	id := base
	for n := 2; taken[id] != nil; n++ {
		id = fmt.Sprintf("%s-%d", base, n)
	}
	return id
}

// compile checks the rule and readies it for matching.
func (r *Rule) compile(table check.Table, today time.Time) error {
	if r.Reason = strings.TrimSpace(r.Reason); r.Reason == "" {
		return r.Pos.Errorf(`the rule has no "reason"; say why this report is not a bug`)
	}
	r.Action = cmp.Or(r.Action, actionIgnore)
	if actions := []string{actionIgnore, actionSkip}; !slices.Contains(actions, r.Action) {
		return r.Pos.Errorf("%w", yamlfile.Unknown("action", r.Action, actions))
	}
	if r.Expires != "" {
		if _, err := time.Parse(time.DateOnly, r.Expires); err != nil {
			return r.Pos.Errorf("expires: %q is not a date such as 2027-06-30", r.Expires)
		}
		r.expired = r.Expires < today.Format(time.DateOnly)
		r.soon = !r.expired && r.Expires <= today.AddDate(0, 0, soonDays).Format(time.DateOnly)
	}
	for _, k := range r.keysWithTests(table) {
		// To pass over a key that was left empty would widen the rule.
		if given := k.value.Items != nil; given && (len(k.value.Items) == 0 || slices.Contains(k.value.Items, "")) {
			return k.value.Pos.Errorf("%s: a pattern is empty; fill it in or remove the key", k.name)
		} else if !given || k.compile == nil {
			continue
		}
		match, err := k.compile(k.value.Items)
		if err != nil {
			return k.value.Pos.Errorf("%s: %w", k.name, err)
		}
		r.matchers = append(r.matchers, match)
	}
	if len(r.matchers) == 0 && r.Tests.Items == nil {
		return r.Pos.Errorf("the rule has no matcher, so it would hide everything; add kind, and kernel, origin or stack")
	}
	return nil
}

// Validate returns the error that loading the rule from a file would give.
func (r *Rule) Validate(table check.Table) error {
	trial := *r
	return trial.compile(table, time.Time{})
}

// Digest is the same for rules that do the same.
func (r *Rule) Digest() string {
	h := sha256.New()
	fmt.Fprintf(h, "%s %q", cmp.Or(r.Action, actionIgnore), r.Tests.Items)
	for _, k := range r.keys(nil) {
		if k.value.Items != nil {
			fmt.Fprintf(h, " %s %q", k.name, k.value.Items)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:6])
}

func (r *Rule) covers(tests [][]string) bool {
	if r.Tests.Items == nil {
		return true
	}
	selected := filter.New(r.Tests.Items...)
	return len(tests) > 0 && !slices.ContainsFunc(tests, func(names []string) bool { return !selected.Match(names...) })
}

func (r *Rule) matches(f *result.Finding) bool {
	if r.Action == actionSkip && !symbol.IsPlain(f.Kernel) {
		return false
	}
	return !slices.ContainsFunc(r.matchers, func(match matcher) bool { return !match(f) })
}

// Apply sets each finding's SuppressedBy to the first rule that matches it, or
// for a fatal one to the first that also skips its kernel. Each element of
// tests is the names of one test that ran in the process; a rule for some tests
// holds only if it is for all of these, and there are any.
func (s *Set) Apply(findings []result.Finding, tests ...[]string) {
	for i := range findings {
		f := &findings[i]
		f.SuppressedBy = ""
		for _, position := range s.index.candidates(f) {
			rule := s.rules[position]
			settles := !f.Fatal || rule.Action == actionSkip
			if (settles || f.SuppressedBy == "") && !rule.expired && rule.matches(f) && rule.covers(tests) {
				f.SuppressedBy = rule.ID
				if settles {
					break
				}
			}
		}
	}
}

// SkipKernels returns the kernels of the findings that a skip-kernel rule
// suppressed, to be left unchecked in another attempt. If the rule is for some
// instances of a template, the kernel is given as "name<Functor>".
func (s *Set) SkipKernels(findings []result.Finding) []string {
	var kernels []string
	for _, f := range findings {
		switch r := s.byID[f.SuppressedBy]; {
		case r == nil || r.Action != actionSkip:
		case r.Template.Items != nil && finding.Functor(&f) != "":
			kernels = append(kernels, f.Kernel+"<"+finding.Functor(&f)+">")
		default:
			kernels = append(kernels, f.Kernel)
		}
	}
	slices.Sort(kernels)
	return slices.Compact(kernels)
}

// List describes the rules, in the order of their files, with no hits.
func (s *Set) List() []result.Rule {
	var list []result.Rule
	for _, r := range s.rules {
		list = append(list, result.Rule{
			ID: r.ID, Reason: r.Reason, Link: r.Link, Action: r.Action,
			Expires: r.Expires, Expired: r.expired, Soon: r.soon, Where: r.Pos.String(), Builtin: r.builtin,
		})
	}
	return list
}

// Caution returns a warning if f is an invalid access in a library that a rule
// hides, and otherwise "".
func Caution(f result.Finding) string {
	inLibrary := symbol.IsLibrary(f.Origin) || len(f.Device) > 0 && f.Device[0].System
	if f.SuppressedBy == "" || !strings.HasPrefix(f.Kind, "invalid-") || !inLibrary {
		return ""
	}
	return fmt.Sprintf("rule %s hides an invalid access in a library (%s): a bad pointer or size from its caller looks just the same", f.SuppressedBy, f)
}
