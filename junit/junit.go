// Package junit writes a run as JUnit XML that GitLab, Jenkins and GitHub's
// reporters all read the same way.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	gojunit "github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

// ownSuite holds a case for each thing that failed the run and is no test.
const ownSuite = "cordon"

type testsuites struct {
	gojunit.Testsuites
	Suites []*testsuite `xml:"testsuite"`
}

type testsuite struct {
	gojunit.Testsuite
	Cases cases `xml:"testcase"`
}

// cases makes each test case only as it is encoded, so that one test's output
// is in memory at a time.
type cases struct {
	budget  *budget
	entries []*entry
}

func (c cases) MarshalXML(enc *xml.Encoder, _ xml.StartElement) error {
	for _, e := range c.entries {
		if err := enc.Encode(c.budget.fit(e)); err != nil {
			return err
		}
	}
	return nil
}

// Options say how a report is written.
type Options struct {
	// Strict makes it validate against junit-10.xsd, which has no place for a
	// case's file, line and properties.
	Strict bool
	// Names, if set, splits a test's name into a case's class name and name. It
	// returns false for a test that is to keep its suite's name and its own.
	Names func(*result.Test) (class, name string, ok bool)
}

// IDProperty holds the id of a failed test whose case was named by [Options.Names].
const IDProperty = "cordon.id"

// Write writes run to w, with one test case for each test. Output is trimmed
// to keep the report under 30 MB; cases never are.
func Write(w io.Writer, run *result.Run, o Options) error {
	b := newBudget()
	root := arrange(run, b, o)
	if o.Strict {
		root.Skipped = 0
	}
	b.divide(root, run, !o.Strict)

	_, err := io.WriteString(w, xml.Header)
	if err == nil {
		err = newEncoder(w).Encode(root)
	}
	if err == nil {
		_, err = io.WriteString(w, "\n")
	}
	if err != nil {
		return fmt.Errorf("write JUnit report: %w", err)
	}
	return nil
}

func newEncoder(w io.Writer) *xml.Encoder {
	enc := xml.NewEncoder(w)
	enc.Indent("", "\t")
	return enc
}

// arrange sorts the run's entries into suites, and counts them.
func arrange(run *result.Run, b *budget, o Options) *testsuites {
	root := &testsuites{Testsuites: gojunit.Testsuites{Name: "cordon", Time: seconds(run.Duration)}}
	byName := map[string]*testsuite{}
	suite := func(name string) *testsuite {
		if byName[name] == nil {
			s := &testsuite{Cases: cases{budget: b}}
			s.Name, s.ID, s.Hostname = explain.Name(name), len(root.Suites), explain.Name(run.Host)
			if !run.Started.IsZero() {
				s.SetTimestamp(run.Started)
			}
			byName[name], root.Suites = s, append(root.Suites, s)
		}
		return byName[name]
	}
	for _, e := range entries(run, o) {
		s := suite(e.Suite)
		s.Cases.entries = append(s.Cases.entries, e)
	}
	if len(root.Suites) == 0 {
		suite(ownSuite) // Jenkins refuses a report without one.
	}
	for _, s := range root.Suites {
		s.describeMachine(&run.Info)
		s.count()
		s.addRecorded()
		root.Tests += s.Tests
		root.Failures += s.Failures
		root.Errors += s.Errors
		root.Skipped += s.Skipped
	}
	root.Suites[0].describeRun(run)
	return root
}

func (s *testsuite) count() {
	var took result.Seconds
	suppressed := 0
	for _, e := range s.Cases.entries {
		s.Tests++
		took += e.Duration
		switch e.outcome {
		case failed:
			s.Failures++
		case errored:
			s.Errors++
		case skipped:
			s.Skipped++
		}
		for _, f := range e.Findings {
			if f.SuppressedBy != "" {
				suppressed++
			}
		}
	}
	s.Time = seconds(took)
	s.property("suppressed_findings", strconv.Itoa(suppressed))
}

// addRecorded adds the properties that tests recorded for their suite. A fixture
// records the same ones in each test's process.
func (s *testsuite) addRecorded() {
	const most = 1000 // about 2 MB at worst
	seen := map[result.Property]bool{}
	for _, e := range s.Cases.entries {
		for _, p := range e.SuiteProperties {
			if !seen[p] && len(seen) < most {
				seen[p] = true
				s.AddProperty(explain.Name(p.Name), explain.Plain(p.Value))
			}
		}
	}
}

func (s *testsuite) describeMachine(info *result.Info) {
	s.property("cordon", info.Cordon)
	s.property("gpu", explain.GPUs(info.GPUs))
	s.property("driver", info.Driver)
	s.property("sanitizer", info.Sanitizer)
	s.property("tools", strings.Join(info.Tools, ","))
	s.property("commit", info.Commit)
	s.property("profile", info.Profile)
	if info.Shard != nil {
		s.property("shard", fmt.Sprintf("%d/%d", info.Shard.Index, info.Shard.Count))
	}
}

// describeRun adds what is too long to repeat in every suite.
func (s *testsuite) describeRun(run *result.Run) {
	s.property("exit_code", strconv.Itoa(int(run.ExitCode)))
	for _, rule := range run.Rules {
		use, _ := explain.RuleUse(rule)
		s.property("rule."+rule.ID, use)
	}
	var warnings, gone []string
	for _, in := range run.Incidents {
		if in.Warning {
			warnings = append(warnings, in.Message+"; suspects: "+cmp.Or(strings.Join(in.Suspects, ", "), "none"))
		}
	}
	for _, f := range run.Gone {
		gone = append(gone, f.String())
	}
	s.list("note", run.Notes)
	s.list("warning", append(warnings, run.Warnings...))
	s.list("hint", run.Hints)
	s.list("gone", gone)
}

// list numbers its properties, since readers keep one value for a name.
func (s *testsuite) list(name string, values []string) {
	for i, value := range values {
		s.property(fmt.Sprintf("%s.%d", name, i+1), value)
	}
}

func (s *testsuite) property(name, value string) {
	if value != "" {
		s.AddProperty(explain.Name(name), explain.Shorten(explain.Plain(value), maxMessage))
	}
}

// seconds keeps to the three decimals that the schema allows.
func seconds(s result.Seconds) string {
	return fmt.Sprintf("%.3f", max(s, 0))
}
