package boost

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// unit is a test case or a test suite. The root is the program's master suite.
type unit struct {
	name            string // its own, without those of its suites
	file            string
	line            int
	labels          []string
	isCase          bool
	enabled         bool // when no filter is given
	expectsFailures bool

	parent       *unit
	children     []*unit
	dependencies []*unit
}

// path returns the name by which a filter knows u.
func (u *unit) path() string {
	if u.parent.parent == nil {
		return u.name
	}
	return u.parent.path() + "/" + u.name
}

// cases returns u if it is a case, or else all those under it.
func (u *unit) cases() (cases []*unit) {
	if u.isCase {
		return []*unit{u}
	}
	for _, child := range u.children {
		cases = append(cases, child.cases()...)
	}
	return cases
}

// needs returns what u and its suites depend on.
func (u *unit) needs() (needed []*unit) {
	for ; u != nil; u = u.parent {
		needed = append(needed, u.dependencies...)
	}
	return needed
}

// markers returns the labels of u and of its suites.
func (u *unit) markers() (labels []string) {
	for ; u != nil; u = u.parent {
		labels = append(labels, u.labels...)
	}
	return labels
}

func (p *program) List(exec framework.Exec) (framework.Listing, error) {
	file := filepath.Join(p.Scratch, "list.dot")
	exit, output, err := exec(p.command(p.Env, "--list_content=DOT", "--report_sink="+file))
	root, err := readListing(file, exit, err)
	if err != nil {
		return framework.Choose(p.Suite, []framework.Case{framework.Unlisted(p.Name, exit, output, err)})
	}
	cases := p.chosen(root)
	p.follow(cases)
	return framework.Choose(p.Suite, cases)
}

// chosen returns the cases that each --run_test selects. The first alone says which
// are disabled, so that a user's filter narrows an entry's and never widens it.
func (p *program) chosen(root *unit) (cases []framework.Case) {
	var choices []choice
	for _, value := range parseArgs(p.Args, nil).filters {
		choices = append(choices, choose(root, value))
	}
	if choices == nil {
		choices = []choice{choose(root, "")}
	}
	for _, u := range root.cases() {
		if slices.ContainsFunc(choices, func(c choice) bool { _, selected := c[u]; return !selected }) {
			continue
		}
		c := framework.Case{Name: u.path(), File: u.file, Line: u.line, Markers: u.markers(), Program: p, Handle: u}
		switch lacking := choices[0].lacks(u); {
		case !choices[0][u]:
			c.Settled = &framework.Outcome{Status: result.Skipped, Message: "disabled"}
		case lacking != nil:
			c.Settled = new(framework.NewOutcome(result.Skipped, "it depends on %s, which is disabled", lacking.path()))
		}
		cases = append(cases, c)
	}
	return framework.Distinct(cases)
}

func readListing(file string, exit isolate.Exit, errExec error) (*unit, error) {
	if errExec != nil {
		return nil, errExec
	}
	data, err := framework.ReadBounded("Boost.Test's listing", file, framework.MaxListing)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("the program did not list its tests (%s)", exit)
	}
	if err != nil {
		return nil, err
	}
	if !exit.OK() || !strings.HasSuffix(string(data), "}\n}\n") {
		headline, _, _ := strings.Cut(string(data), "\n") // Boost.Test reports a failed set-up here too
		return nil, fmt.Errorf("the program did not list its tests (%s)\n%s", exit, headline)
	}
	return parseListing(string(data))
}

var (
	// Nothing in a label is escaped, and a name may hold a "|".
	unitLine = regexp.MustCompile(`^tu(\d+)\[shape=Mrecord,.*?color=(green|yellow),label="(.*)\|([^|]*)\((\d+)\)(?:\|timeout=\d+)?(\|expected failures=\d+)?(?:\|labels:(.*))?"\];$`)
	rootLine = regexp.MustCompile(`^tu(\d+)\[shape=ellipse,`)
	edgeLine = regexp.MustCompile(`^tu(\d+) -> tu(\d+)(\[.*\])?;$`)
)

// firstCaseID is where the numbers of cases begin. Those of suites are below it.
const firstCaseID = 0x10000

// parseListing reads the graph that --list_content=DOT draws, which is the only
// listing that has files, labels and dependencies.
func parseListing(graph string) (root *unit, err error) {
	units := map[string]*unit{}
	var dependencies [][]string // which may name a unit that comes later
	for line := range strings.SplitSeq(graph, "\n") {
		if m := unitLine.FindStringSubmatch(line); m != nil {
			id, _ := strconv.Atoi(m[1])
			u := &unit{name: m[3], file: m[4], labels: strings.Split(m[7], " @")[1:], isCase: id >= firstCaseID, enabled: m[2] == "green", expectsFailures: m[6] != ""}
			u.line, _ = strconv.Atoi(m[5])
			units[m[1]] = u
		} else if m := rootLine.FindStringSubmatch(line); m != nil && root == nil {
			root = &unit{}
			units[m[1]] = root
		} else if m := edgeLine.FindStringSubmatch(line); m != nil && m[3] != "" {
			dependencies = append(dependencies, m)
		} else if m != nil {
			parent, child := units[m[1]], units[m[2]]
			if parent == nil || child == nil || child.parent != nil || child == root {
				return nil, fmt.Errorf("read Boost.Test's listing: no test goes with %q; does a name hold a line break?", line)
			}
			child.parent, parent.children = parent, append(parent.children, child)
		}
	}
	for _, m := range dependencies {
		if from, to := units[m[1]], units[m[2]]; from != nil && to != nil && to.parent != nil {
			from.dependencies = append(from.dependencies, to)
		}
	}
	if root == nil {
		return nil, errors.New("read Boost.Test's listing: it has no master test suite")
	}
	return root, nil
}
