package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Env is the environment variables that a suite or an override sets, by name.
type Env map[string]Variable

// Variable is a value for an environment variable, or an addition to the value
// that it would otherwise have.
type Variable struct {
	Pos       yamlfile.Pos
	Text      *string `yaml:",scalar"` // the whole value; nil for an addition
	Prepend   *string `yaml:"prepend"`
	Append    *string `yaml:"append"`
	Separator *string `yaml:"separator"`
}

// Pairs returns the variables as NAME=value, in order of name. Additions are made
// to the last value that the inherited pairs have.
func (e Env) Pairs(inherited []string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name].over(check.Getenv(inherited, name)))
	}
	return pairs
}

func (v Variable) over(inherited string) string {
	if v.Text != nil {
		return *v.Text
	}
	var parts []string
	for _, part := range []*string{v.Prepend, &inherited, v.Append} {
		// An empty part of a search path would mean the current folder.
		if part != nil && *part != "" {
			parts = append(parts, *part)
		}
	}
	return strings.Join(parts, *cmp.Or(v.Separator, new(":")))
}

func (e Env) check() error {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if v := e[name]; v.Text == nil && v.Prepend == nil && v.Append == nil {
			return fmt.Errorf("env: %s needs a value, or prepend or append", name)
		}
	}
	return checkVariables("env", e)
}

// warnings names the values that seem meant for a shell to expand.
func (e Env) warnings() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		itself := regexp.MustCompile(`\$\{?` + regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\b`)
		if v := e[name]; itself.MatchString(v.over("")) {
			warnings = append(warnings, fmt.Sprintf(
				"%s: env: $%s is not expanded, so tests get that very text; to extend the inherited value, write %[2]s: {prepend: TEXT} or {append: TEXT}", v.Pos, name))
		}
	}
	return warnings
}

// Warnings returns what is valid in the file, but unlikely to be what was meant.
func (f *File) Warnings() (warnings []string) {
	for _, name := range f.SuiteNames() {
		warnings = append(warnings, f.Suites[name].Env.warnings()...)
	}
	for _, o := range f.Overrides {
		warnings = append(warnings, o.Env.warnings()...)
	}
	return warnings
}
