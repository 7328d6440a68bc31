package doctest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// test is one TEST_CASE, with all its subcases.
type test struct {
	identity
	Suite   string `xml:"testsuite,attr"`
	Skipped bool   `xml:"skipped,attr"`

	all []*test // of its program, in the order in which they run; nil if it is not listed
}

// identity is what both the listing and the record say of a test.
type identity struct {
	Name string `xml:"name,attr"`
	File string `xml:"filename,attr"`
	Line int    `xml:"line,attr"`
}

// skipMessage is for a test that doctest leaves out, for which it gives no reason.
const skipMessage = "it is marked doctest::skip"

// List asks for every test, and applies the filters itself. To select a test
// takes knowing the others that its name would match.
func (p *program) List(exec framework.Exec) (framework.Listing, error) {
	file := filepath.Join(p.Scratch, "list.xml")
	exit, output, err := exec(p.command(p.Env, file, "--dt-list-test-cases", "--dt-no-skip=true"))
	var all []*test
	if err == nil {
		all, err = readListing(file, exit)
	}
	if err != nil {
		return framework.Choose(p.Suite, []framework.Case{framework.Unlisted(p.Name, exit, output, err)})
	}
	a := parseArgs(p.Args)
	for i, c := range casesOf(all) {
		if all[i].Skipped && !a.noSkip {
			c.Settled = &framework.Outcome{Status: result.Skipped, Message: skipMessage}
		}
		if c.Program = p; a.chooses(all[i]) {
			p.listed = append(p.listed, c)
		}
	}
	return framework.Choose(p.Suite, p.listed)
}

func readListing(file string, exit isolate.Exit) ([]*test, error) {
	data, err := framework.ReadBounded("doctest's listing", file, framework.MaxListing)
	switch {
	case !exit.OK():
		return nil, errors.New(exit.String())
	case errors.Is(err, os.ErrNotExist):
		return nil, errors.New("the program did not list its tests; its main must pass its arguments on to doctest")
	case err != nil:
		return nil, err
	}
	var doc struct {
		Tests []*test   `xml:"TestCase"`
		Count *struct{} `xml:"OverallResultsTestCases"`
	}
	if err := framework.DecodeXML(data).Decode(&doc); err != nil {
		return nil, fmt.Errorf("read doctest's listing: %w", err)
	}
	if doc.Count == nil {
		return nil, errors.New("the program's main keeps doctest from listing them")
	}
	for _, t := range doc.Tests {
		t.all = doc.Tests
	}
	return doc.Tests, nil
}

// casesOf returns a case for each test. Namesakes are told apart by their suites,
// or else by their files, or else by numbers.
func casesOf(all []*test) (cases []framework.Case) {
	suites, names := map[string][]string{}, framework.Namer{}
	for _, t := range all {
		suites[t.Name], names[t.Name] = append(suites[t.Name], t.Suite), true
	}
	for _, t := range all {
		c := framework.Case{Name: t.Name, File: t.File, Line: t.Line, Handle: t}
		if t.Suite != "" {
			c.Markers = []string{t.Suite}
		}
		if namesakes := suites[t.Name]; len(namesakes) > 1 || t.Name == "" {
			where := t.Suite
			if where == "" || slices.Contains(namesakes[slices.Index(namesakes, where)+1:], where) {
				where = filepath.Base(t.File)
			}
			c.FormerName, c.Name = t.Name, names.Unique(fmt.Sprintf("%s [%s]", cmp.Or(t.Name, "unnamed"), where))
		}
		cases = append(cases, c)
	}
	return cases
}
