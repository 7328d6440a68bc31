package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/schema"
)

// Any page may teach a flag or a key, but one row or one item of a list defines it.
// These tests hold the manual to that, so that nothing is missing, stale or defined twice.

const commandsPage = "../../docs/commands.md"

// keySections says where the keys of each of the schemas' definitions are defined.
// Those of a profile are the flags.
var keySections = map[string]string{
	"configuration.md":                       "cordon.yaml",
	"configuration.md#suites":                "suite",
	"configuration.md#environment-variables": "addition",
	"configuration.md#overrides":             "override",
	"configuration.md#tools":                 "tool",
	"fleet.md#slurm":                         "cluster",
	"suppressions.md#a-rule":                 "rule",
}

var (
	chapter    = regexp.MustCompile(`(?m)^## `)
	table      = regexp.MustCompile(`(?m)^\| ([^|]*) \|.*\n\| ---.*\n((?:\|.*\n)+)`)
	valueName  = regexp.MustCompile("`([^`]*)`")
	linkedName = regexp.MustCompile(`^\[(.*)\]\(([^)#]*)[^)]*\)$`)
	listItem   = regexp.MustCompile("(?m)^- ((?:`[^`]+`(?:, )?)+):")
)

// rows returns the cells of each row of the tables whose first column has one of these titles.
func rows(text string, titles ...string) (all [][]string) {
	for _, m := range table.FindAllStringSubmatch(text, -1) {
		if slices.Contains(titles, m[1]) {
			for row := range strings.Lines(m[2]) {
				all = append(all, strings.Split(strings.Trim(row, "| \n"), " | "))
			}
		}
	}
	return all
}

// nameAndPage splits a cell of the commands' page, which is a name that links to the page that explains it.
func nameAndPage(t *testing.T, cell string) (name, page string) {
	t.Helper()
	m := linkedName.FindStringSubmatch(cell)
	if m == nil {
		t.Fatalf("%s is not a link to the page that explains it", cell)
	}
	return m[1], m[2]
}

// expectOnce reports the names that are not defined exactly once, and definitions of anything else.
func expectOnce(t *testing.T, where string, defined, names []string) {
	t.Helper()
	counts := map[string]int{}
	for _, name := range defined {
		if counts[name]++; !slices.Contains(names, name) {
			t.Errorf("%s has a row for %s, which is not to be defined there", where, name)
		}
	}
	for _, name := range names {
		if counts[name] != 1 {
			t.Errorf("%s has %d rows for %s, and should have one", where, counts[name], name)
		}
	}
}

// spelling returns a flag as its row begins, such as "`--jobs N`, `-j`".
func spelling(o config.Option) string {
	cell := "`--" + o.Name
	if value := valueName.FindStringSubmatch(o.Usage); value != nil {
		cell += " " + strings.ReplaceAll(value[1], "|", `\|`)
	}
	for _, alias := range o.Aliases {
		cell += "`, `" + strings.Repeat("-", min(len(alias), 2)) + alias
	}
	return cell + "`"
}

func TestDocsDefineEachFlagOnce(t *testing.T) {
	options := map[string]config.Option{}
	var names, defined []string
	for _, o := range config.Options() {
		names, options[spelling(o)] = append(names, spelling(o)), o
	}
	for _, row := range rows(readPage(t, commandsPage).prose, "Flag") {
		name, more := nameAndPage(t, row[0])
		defined = append(defined, name)
		o := options[name]
		named := regexp.MustCompile("[ `]--?(" + strings.Join(append([]string{o.Name}, o.Aliases...), "|") + `)\b`)
		if !named.MatchString(readPage(t, filepath.Join("../../docs", more)).prose) {
			t.Errorf("the row for %s links to %s, which does not name it", name, more)
		}
	}
	expectOnce(t, commandsPage, defined, names)
}

func TestDocsDefineEachCommandOnce(t *testing.T) {
	var names, defined []string
	var add func(prefix string, commands []*cli.Command)
	add = func(prefix string, commands []*cli.Command) {
		for _, c := range commands {
			// Subcommands that its usage lists as choices share its row.
			if len(c.Subcommands) > 0 && !strings.HasPrefix(c.ArgsUsage, c.Subcommands[0].Name+"|") {
				add(prefix+" "+c.Name, c.Subcommands)
			} else {
				names = append(names, "`"+strings.TrimSpace(fmt.Sprintln(prefix, c.Name, strings.ReplaceAll(c.ArgsUsage, "|", `\|`)))+"`")
			}
		}
	}
	add("cordon", new(app).commands())
	for _, row := range rows(readPage(t, commandsPage).prose, "Command") {
		name, _ := nameAndPage(t, row[0])
		defined = append(defined, name)
	}
	expectOnce(t, commandsPage, defined, names)
}

// schemaKeys returns the keys of each definition in the schemas, and those at the top of cordon.yaml.
func schemaKeys(t *testing.T) map[string][]string {
	type object struct {
		Properties  map[string]any
		Definitions map[string]object
	}
	var config, suppressions object
	must(t, json.Unmarshal([]byte(schema.Config), &config))
	must(t, json.Unmarshal([]byte(schema.Suppressions), &suppressions))
	keys := map[string][]string{}
	for _, definitions := range []map[string]object{{"cordon.yaml": config}, config.Definitions, suppressions.Definitions} {
		for name, definition := range definitions {
			for key := range definition.Properties {
				keys[name] = append(keys[name], key)
			}
		}
	}
	delete(keys, "profile")
	return keys
}

// definedKeys returns the names that begin the rows of a section's tables of keys and, if it is a
// section for keys, the items of its lists.
func definedKeys(section string, forKeys bool) (keys []string) {
	var heads []string
	for _, row := range rows(section, "Key") {
		heads = append(heads, row[0])
	}
	if forKeys {
		heads = append(heads, listItem.FindAllString(section, -1)...)
	}
	for _, span := range codeSpan.FindAllStringSubmatch(strings.Join(heads, " "), -1) {
		keys = append(keys, span[1])
	}
	return keys
}

func TestDocsDefineEachKeyOnce(t *testing.T) {
	keys := schemaKeys(t)
	for _, p := range manual(t) {
		for i, text := range chapter.Split(p.prose, -1) {
			where := strings.TrimPrefix(p.path, "../../docs/")
			if title, _, _ := strings.Cut(text, "\n"); i > 0 {
				where += "#" + slug(title)
			}
			expectOnce(t, where, definedKeys(text, keySections[where] != ""), keys[keySections[where]])
			delete(keys, keySections[where])
		}
	}
	for definition := range keys {
		t.Errorf("no section of the manual defines the keys of %s; see keySections", definition)
	}
}

// A package's manual is what the README leads to, so a page that no index lists would be missing from it.
func TestDocsAreListed(t *testing.T) {
	for index, glob := range map[string]string{"README.md": "docs/*.md", "docs/design/README.md": "docs/design/*.md"} {
		from := readPages(t, index)[0]
		listed := []string{from.path}
		for _, m := range link.FindAllStringSubmatch(from.prose, -1) {
			listed = append(listed, filepath.Join(filepath.Dir(from.path), m[1]))
		}
		for _, p := range readPages(t, glob) {
			if !slices.Contains(listed, p.path) {
				t.Errorf("%s has no link to %s", index, p.path)
			}
		}
	}
}
