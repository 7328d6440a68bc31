// Package lit is the adapter for LLVM's lit. A custom runner could list and run its
// tests too, but lit keeps most of the environment from them, and with it their GPU
// and the guard. cordon_lit.py hands those on.
package lit

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Framework describes lit.
var Framework = &framework.Framework{
	Kind:      "lit",
	Traits:    framework.Traits{SourceTree: true},
	Open:      open,
	Recognize: recognize,
}

// recognize takes a folder that has a config of lit's, and what is inside one,
// unless that may be another framework's.
func recognize(path string) (bool, error) {
	path, err := filepath.Abs(path)
	if err != nil || isTop(path) {
		return err == nil, err
	}
	if filepath.Ext(path) == ".py" || has(path, "*test*.py") || strings.Contains(path, "::") || framework.HasLoader(path) {
		return false, nil
	}
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if isTop(dir) {
			return true, nil
		}
	}
	return false, nil
}

// isTop reports whether lit can run a folder. One that has only the template of its
// site config is to be run from its twin in the build folder.
func isTop(dir string) bool {
	holds := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return framework.IsFile(filepath.Join(dir, name)) })
	}
	return holds("lit.site.cfg", "lit.site.cfg.py") || holds("lit.cfg", "lit.cfg.py") && !holds("lit.site.cfg.in", "lit.site.cfg.py.in")
}

func has(dir, glob string) bool {
	entries, _ := os.ReadDir(dir) // a file has none
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		matched, _ := filepath.Match(glob, e.Name())
		return matched
	})
}

//go:embed cordon_lit.py
var script []byte

// selecting matches lit's options and variables that choose among the tests. Its
// listing ignores them, so they would leave listed tests unrun.
var selecting = regexp.MustCompile(`^(--(filter|filter-out|filter-failed|num-shards|run-shard|max-tests)|LIT_(FILTER|FILTER_OUT|NUM_SHARDS|RUN_SHARD))(=|$)`)

type tree struct{ framework.Suite }

const scriptFile, inheritedFile, recordFile = "cordon_lit.py", "inherited.json", "record.json"

func open(s framework.Suite) (_ framework.Adapter, err error) {
	if s.Python, err = framework.FindPython(s.Python, "lit"); err != nil {
		return nil, err
	}
	var names []string
	for _, pair := range s.Env {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	inherited, _ := json.Marshal(names)
	return &tree{s}, cmp.Or(
		os.WriteFile(filepath.Join(s.Scratch, scriptFile), script, 0o600),
		os.WriteFile(filepath.Join(s.Scratch, inheritedFile), inherited, 0o600))
}

func (t *tree) command(env []string, flags ...string) isolate.Command {
	lit := []string{t.Python, "-u", filepath.Join(t.Scratch, scriptFile), filepath.Join(t.Scratch, inheritedFile)}
	return isolate.Command{Args: slices.Concat(lit, t.Args, flags, t.Paths), Env: env, Dir: t.Dir}
}

var listed = regexp.MustCompile(`(?m)^  (.* :: .*)$`)

func (t *tree) List(exec framework.Exec) (framework.Listing, error) {
	for _, word := range slices.Concat(t.Args, t.Env) {
		if m := selecting.FindStringSubmatch(word); m != nil {
			return framework.Listing{}, fmt.Errorf("%w: in place of lit's %s, use cordon's -R, -E or --shard", framework.ErrUsage, m[1])
		}
	}
	exit, output, err := exec(t.command(t.Env, "--show-tests"))
	_, names, found := strings.Cut(output, "-- Available Tests --\n")
	if err = cmp.Or(err, framework.CheckUncut(output)); err != nil || !exit.OK() || !found {
		return framework.Listing{Cases: []framework.Case{framework.Unlisted(t.Name, exit, output, err)}}, nil
	}
	var cases []framework.Case
	for _, m := range listed.FindAllStringSubmatch(names, -1) {
		cases = append(cases, framework.Case{Name: m[1], Program: t})
	}
	return framework.Choose(t.Suite, framework.Distinct(cases))
}

func (t *tree) Command(l framework.Launch) (isolate.Command, error) {
	only := "--filter=(?-i:^" + regexp.QuoteMeta(l.Cases[0].Name) + "$)" // lit would ignore the case of letters
	return t.command(l.Env, slices.Concat(l.Args, []string{only, "-j1", "--show-all", "--output=" + filepath.Join(l.Scratch, recordFile)})...), nil
}

// statuses has those of lit's codes that are no plain failure.
var statuses = map[string]result.Status{
	"PASS": result.Passed, "FLAKYPASS": result.Flaky, "XFAIL": result.XFailed, "UNSUPPORTED": result.Skipped,
	"TIMEOUT": result.Timeout, "UNRESOLVED": result.Error,
}

func (t *tree) Judge(l framework.Launch, r framework.ProcessResult) []framework.Outcome {
	var record struct {
		Tests []struct {
			Name, Code, Output string
			Elapsed            result.Seconds
		}
	}
	if data, err := framework.ReadBounded("lit's record", filepath.Join(l.Scratch, recordFile), framework.MaxRecord); err == nil {
		_ = json.Unmarshal(data, &record) // with no record, the test can't pass
	}
	records := framework.Records{}
	for _, test := range record.Tests {
		o := framework.Outcome{Status: cmp.Or(statuses[test.Code], result.Failed)}
		if o.Status != result.Passed { // its output is in the log
			o = framework.NewOutcome(o.Status, "%s", cmp.Or(reason.FindString(test.Output), "lit's verdict is "+test.Code))
		}
		o.Duration = test.Elapsed.Duration()
		records.Add(test.Name, o)
	}
	return []framework.Outcome{framework.Reconcile("lit", records[l.Cases[0].Name], false, r.Exit)}
}

// reason matches the line of a test's output that says most of why it did not pass.
var reason = regexp.MustCompile(`(?m)^Test (requires|does not support|is unsupported|has no).*|\S+: error: .*`)
