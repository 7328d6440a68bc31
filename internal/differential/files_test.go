package differential

import (
	"fmt"
	"maps"
	"strings"
)

// files returns the project's text by the files' names. Beside them goes "unit", the gtest program.
func (p project) files() map[string]string {
	files := map[string]string{}
	switch p.framework {
	case pytest:
		files["conftest.py"] = conftest + pyFixture("session", "session", p.session) + p.conftest
		for _, g := range p.groups {
			files["test_"+g.name+".py"] = g.python()
		}
		maps.Copy(files, p.others)
		if p.start != "" {
			files["test_start.py"] = fmt.Sprintf("from steps import act\nact(%q)\n", p.start)
		}
	case ctestBySuite, ctestByCase:
		files["CTestTestfile.cmake"] = p.cmake()
		p.addFiles(files)
		fallthrough
	case gtest:
		files["unit.steps"] = p.script()
	}
	if overrides := p.overrides(); overrides != "" {
		files["cordon.yaml"] = "overrides:\n" + overrides
	}
	return files
}

// Plugins are not loaded by themselves, which saves time. pytest 9 has subtests built in.
const conftest = `import pytest
from steps import fixture
pytest_plugins = ["pytest_subtests"] if pytest.version_tuple < (9,) else []
`

func (g *group) python() string {
	fixtures := pyFixture("module", "module", g.module) + pyFixture("class", "class", g.class)
	var methods string
	for _, t := range g.tests {
		parameters, body := "self", fmt.Sprintf("act(%q)", t.body)
		if t.hooks != (hooks{}) {
			fixtures += pyFixture(t.name, "function", t.hooks)
			parameters += ", around_" + t.name
		}
		if t.inSubtest {
			parameters += ", subtests"
			body = "with subtests.test(): " + body
		}
		if t.marker != "" {
			methods += "    @pytest.mark." + t.marker + "\n"
		}
		methods += fmt.Sprintf("    def test_%s(%s):\n        %s\n", t.name, parameters, body)
	}
	return "import pytest\nfrom steps import act, fixture\n" + fixtures + "class Test" + g.name + ":\n" + methods
}

func pyFixture(name, scope string, h hooks) string {
	if h == (hooks{}) {
		return ""
	}
	return fmt.Sprintf("around_%s = fixture(%q, setup=%q, teardown=%q)\n", name, scope, h.setup, h.teardown)
}

// script returns what testdata/scripted.cc reads.
func (p project) script() string {
	var text strings.Builder
	write := func(owner string, h hooks) {
		if h != (hooks{}) {
			fmt.Fprintf(&text, "%s setup %s\n%s teardown %s\n", owner, h.setup, owner, h.teardown)
		}
	}
	fmt.Fprintln(&text, "program body", p.start)
	write("program", p.session)
	for _, g := range p.groups {
		write(g.name, g.module)
		for _, t := range g.tests {
			fmt.Fprintln(&text, g.name+"."+t.name, "body", t.body)
			write(g.name+"."+t.name, t.hooks)
		}
	}
	return text.String()
}

func (p project) cmake() (text string) {
	for _, g := range p.groups {
		if p.framework == ctestBySuite {
			text += addTest(g.name, "./unit --gtest_filter="+g.name+".*", p.property)
			continue
		}
		for _, t := range g.tests {
			text += addTest(g.name+"."+t.name, "./unit --gtest_filter="+g.name+"."+t.name, p.property)
		}
	}
	return text + p.entries
}

func (p project) overrides() (text string) {
	for _, g := range p.groups {
		for _, t := range g.tests {
			if t.known {
				text += fmt.Sprintf("  - {filter: \"*%s\", xfail: It is being fixed.}\n", t.name)
			}
		}
	}
	return text
}
