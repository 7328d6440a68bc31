package main

import (
	"encoding"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/history"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/saved"
)

// These tests hold what the first release offered; testdata/release/README.md
// describes their data. Additions pass. If one fails, mend cordon and not the data.

func TestReleaseOffer(t *testing.T) {
	offered := slices.Concat(
		commandFacts("cordon", new(app).commands()),
		optionFacts(),
		jsonFacts("report", reflect.TypeFor[result.Run]()),
		jsonFacts("findings", reflect.TypeFor[saved.Findings]()),
		jsonFacts("journal-header", reflect.TypeFor[journal.Header]()),
		jsonFacts("journal-event", reflect.TypeFor[journal.Event]()),
		jsonFacts("history", reflect.TypeFor[history.History]()),
	)
	released, err := os.ReadFile("testdata/release/offered.list")
	if err != nil {
		t.Fatal(err)
	}
	for fact := range strings.Lines(string(released)) {
		if fact = strings.TrimSpace(fact); !slices.Contains(offered, fact) {
			t.Errorf("the release offered this, and cordon no longer does: %s", fact)
		}
	}
}

// commandFacts returns a line for each command, and for each flag that it takes.
func commandFacts(parent string, commands []*cli.Command) (facts []string) {
	for _, c := range commands {
		name := parent + " " + c.Name
		facts = append(facts, name)
		for _, f := range c.Flags {
			value := " VALUE"
			if _, isSwitch := f.(*cli.BoolFlag); isSwitch {
				value = ""
			}
			for _, flag := range f.Names() {
				facts = append(facts, name+" "+strings.Repeat("-", min(len(flag), 2))+flag+value)
			}
		}
		facts = append(facts, commandFacts(name, c.Subcommands)...)
	}
	return facts
}

// optionFacts returns a line for each other name of an option, and for each form of its value.
func optionFacts() (facts []string) {
	for _, o := range config.Options() {
		fact := func(holds bool, text string) {
			if holds {
				facts = append(facts, "--"+o.Name+" "+text)
			}
		}
		fact(true, "is set by "+o.Variable())
		fact(o.List(), "may be repeated")
		fact(o.Commas, "takes commas")
		fact(o.Counted, "is counted")
		fact(o.Path, "is relative to the config file")
		for _, alias := range o.Aliases {
			fact(true, "is also called "+alias)
		}
		for _, choice := range o.Choices {
			fact(true, "may be "+choice)
		}
	}
	return facts
}

// jsonFacts returns lines that give the path and the kind of each value in the JSON of a type.
func jsonFacts(path string, t reflect.Type) (facts []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return jsonFacts(path, t.Elem())
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " is a string"}
	case kind == reflect.Bool:
		return []string{path + " is a boolean"}
	case kind == reflect.Float64:
		return []string{path + " is a number"}
	case kind == reflect.Int || kind == reflect.Int64:
		return []string{path + " is an integer"}
	case kind == reflect.Map:
		return jsonFacts(path+".*", t.Elem())
	case t == reflect.TypeFor[[]result.Finding]() && path != "findings.findings":
		return []string{path + " is a list of findings"} // whose fields are listed once
	case kind == reflect.Slice:
		return jsonFacts(path+"[]", t.Elem())
	case kind != reflect.Struct:
		return nil
	}
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			facts = append(facts, jsonFacts(path, field.Type)...)
		case field.IsExported() && name != "-":
			facts = append(facts, jsonFacts(path+"."+name, field.Type)...)
			if options == "" {
				facts = append(facts, path+"."+name+" is never left out")
			}
		}
	}
	return facts
}

// TestReleaseFiles runs each script in testdata/release in a copy of the project
// that the release worked in. The scripts have one more command:
//
//	holds NOW THEN    the JSON file NOW has every value that THEN has, in the same place
func TestReleaseFiles(t *testing.T) {
	p := scriptParams(t)
	p.Dir, p.Cmds["holds"] = "testdata/release", holds
	setup := p.Setup
	p.Setup = func(env *testscript.Env) error {
		env.Cd = filepath.Join(env.WorkDir, "project")
		if err := os.CopyFS(env.Cd, os.DirFS("testdata/release/project")); err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, p)
}

func holds(ts *testscript.TestScript, _ bool, files []string) {
	var now, then any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(files[0])), &now))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(files[1])), &then))
	if lost := losses("", now, then); len(lost) > 0 {
		ts.Fatalf("%s differs from what the release gave:\n%s", files[0], strings.Join(lost, "\n"))
	}
}

// losses describes each value of then that now lacks or has changed.
func losses(path string, now, then any) (lost []string) {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			lost = append(lost, losses(path+"."+name, fields[name], value)...)
		}
	case []any:
		items, isList := now.([]any)
		if !isList || len(items) != len(then) {
			return []string{fmt.Sprintf("%s is %v, and was a list of %d", path, now, len(then))}
		}
		for i := range then {
			lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), items[i], then[i])...)
		}
	default:
		if now != then {
			return []string{fmt.Sprintf("%s is %#v, and was %#v", path, now, then)}
		}
	}
	return lost
}
