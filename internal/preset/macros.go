package preset

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

// macros expands the text of one preset.
type macros struct {
	values    map[string]string
	env       map[string]*string // the preset's own, unexpanded
	getenv    func(string) string
	expanding []string // the variables whose values are being expanded
	err       error    // the first mistake
}

func (p *project) macros(file, preset, generator string, env map[string]*string) *macros {
	return &macros{env: env, getenv: p.getenv, values: map[string]string{
		"sourceDir": p.source, "sourceParentDir": filepath.Dir(p.source), "sourceDirName": filepath.Base(p.source),
		"presetName": preset, "generator": generator, "fileDir": filepath.Dir(file),
		"hostSystemName": "Linux", "dollar": "$", "pathListSep": ":",
	}}
}

var macro = regexp.MustCompile(`\$(|env|penv|vendor)\{([^}]*)\}`)

func (m *macros) expand(text string) string {
	return macro.ReplaceAllStringFunc(text, func(whole string) string {
		parts := macro.FindStringSubmatch(whole)
		namespace, name := parts[1], parts[2]
		switch value, known := m.values[name]; {
		case namespace == "env" && m.env[name] != nil:
			return m.variable(name)
		case namespace == "env", namespace == "penv":
			return m.getenv(name)
		case namespace == "" && known:
			return value
		}
		m.err = cmp.Or(m.err, fmt.Errorf("the preset %s has %s, which is no macro of CMake's", m.values["presetName"], whole))
		return ""
	})
}

// variable returns the value that the preset gives a variable.
func (m *macros) variable(name string) string {
	if slices.Contains(m.expanding, name) {
		m.err = cmp.Or(m.err, fmt.Errorf("in the preset %s, %s is made from itself; $penv{%[2]s} is the value that it had before", m.values["presetName"], name))
		return ""
	}
	m.expanding = append(m.expanding, name)
	defer func() { m.expanding = m.expanding[:len(m.expanding)-1] }()
	return m.expand(*m.env[name])
}

// environment returns the preset's variables as NAME=value.
func (m *macros) environment() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(m.env)) {
		if m.env[name] != nil {
			pairs = append(pairs, name+"="+m.variable(name))
		}
	}
	return pairs
}
