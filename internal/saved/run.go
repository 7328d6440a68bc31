package saved

import (
	"bufio"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	gojunit "github.com/jstemmer/go-junit-report/v2/junit"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/junit"
)

// Run reads an earlier run from its folder, its JSON or its JUnit report. Of a
// JUnit report it takes only each test's id and whether it failed, and then
// reports that the run is not in full.
func Run(path string) (run *result.Run, inFull bool, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		run, err := journal.Load(path)
		return run, true, err
	}
	f, err := result.OpenReport(path)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	text := bufio.NewReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(text.Size()) // an error comes again
	switch head := strings.TrimSpace(string(head)); {
	case strings.HasPrefix(head, "{"):
		run, err = readJSON(text)
		inFull = true
	case strings.HasPrefix(head, "<"):
		run, err = readJUnit(text)
	default:
		err = errors.New("it is neither JSON nor XML")
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s is not a report from --json or --junit: %w", path, err)
	}
	return run, inFull, nil
}

func readJSON(r io.Reader) (*result.Run, error) {
	var run result.Run
	switch err := json.NewDecoder(r).Decode(&run); {
	case run.Version > result.Version:
		return nil, fmt.Errorf("it has format %d, from a newer cordon; upgrade this one", run.Version)
	case err != nil:
		return nil, err
	case run.Version == 0 || run.Tests == nil:
		return nil, errors.New("it has no version, or no tests")
	}
	return &run, nil
}

// readJUnit undoes package junit's naming: a suite keeps its name, and a case has
// the rest of its test's id.
func readJUnit(r io.Reader) (*result.Run, error) {
	const own = "cordon" // names the report, and the suite for incidents and problems
	var root struct {
		Name   string `xml:"name,attr"`
		Suites []struct {
			Name  string `xml:"name,attr"`
			Cases []struct {
				Name       string             `xml:"name,attr"`
				Class      string             `xml:"classname,attr"`
				Properties []gojunit.Property `xml:"properties>property"`
				Failure    *struct{}          `xml:"failure"`
				Error      *struct{}          `xml:"error"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := xml.NewDecoder(r).Decode(&root); err != nil {
		return nil, err
	}
	if root.Name != own {
		return nil, errors.New("another program wrote it, and names tests in its own way; list them for --tests-from")
	}
	run, tools := &result.Run{}, checkers.All.Choices()
	for _, suite := range root.Suites {
		for _, c := range suite.Cases {
			if suite.Name == own && (strings.HasPrefix(c.Name, "incident ") || strings.HasPrefix(c.Name, "run: ")) {
				continue
			}
			t := result.Result{Test: result.Test{ID: suite.Name + "::" + c.Name, Suite: suite.Name}, Status: result.Passed}
			if i := slices.IndexFunc(tools, func(tool string) bool { return strings.HasSuffix(c.Name, "@"+tool) }); i >= 0 {
				t.Tool = tools[i]
			}
			if c.Failure != nil || c.Error != nil {
				t.Status = result.Failed
			}
			if i := slices.IndexFunc(c.Properties, func(p gojunit.Property) bool { return p.Name == junit.IDProperty }); i >= 0 {
				t.ID = c.Properties[i].Value
			} else if t.Status.Red() && c.Class != strings.ReplaceAll(suite.Name, ".", "_") {
				return nil, errors.New("under --junit-native and --junit-strict together, it has lost its tests' ids; use the report from --json")
			}
			run.Tests = append(run.Tests, t)
		}
	}
	return run, nil
}
