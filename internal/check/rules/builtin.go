package rules

import (
	"os"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Builtin stands for the rules that ship with cordon, where a file could be named.
const Builtin = "builtin"

// IsBuiltin reports whether a word stands for cordon's own rules. As a file's name
// it would lead to path, and if that file exists, the word still means the file.
func IsBuiltin(word, path string) bool {
	info, err := os.Stat(path)
	return word == Builtin && (err != nil || info.IsDir())
}

// builtin returns the rules that the table's checkers bring.
func builtin(table check.Table) (rules []*Rule, err error) {
	for _, c := range table {
		var f document
		if err := yamlfile.Decode(Builtin, c.BuiltinRules, &f); err != nil {
			return nil, err
		}
		for _, r := range f.Suppressions {
			r.builtin, rules = true, append(rules, r)
		}
	}
	return rules, nil
}

// LoadBuiltin returns the set of those rules alone.
func LoadBuiltin(table check.Table) (*Set, error) {
	rules, err := builtin(table)
	if err != nil {
		return nil, err
	}
	return newSet(table, rules, time.Now())
}

// BuiltinHints has a hint for each of those rules that would excuse an open finding. A
// hint counts nothing, so that those of shards are the same, and merge into one.
func BuiltinHints(table check.Table, findings []result.Finding) (hints []string) {
	open := result.Open(findings)
	if len(open) == 0 {
		return nil
	}
	set, err := LoadBuiltin(table)
	if err != nil {
		return []string{err.Error()}
	}
	set.Apply(open)
	for _, r := range set.rules {
		if slices.ContainsFunc(open, func(f result.Finding) bool { return f.SuppressedBy == r.ID }) {
			hints = append(hints, "add --suppressions builtin to excuse a harmless report from inside NVIDIA's libraries (rule "+r.ID+")")
		}
	}
	return hints
}
