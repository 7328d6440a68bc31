package gtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

func (p *program) List(exec framework.Exec) (framework.Listing, error) {
	file := filepath.Join(p.Scratch, "list.json")
	exit, output, err := exec(p.command(p.Env, "--gtest_list_tests", "--gtest_output=json:"+file))
	if err != nil || !exit.OK() {
		return framework.Choose(p.Suite, []framework.Case{framework.Unlisted(p.Name, exit, output, err)})
	}
	var cases []framework.Case
	data, err := framework.ReadBounded("gtest's listing", file, framework.MaxListing)
	switch {
	case err == nil:
		cases, err = parseJSONListing(data)
	case strings.Contains(output, "This program contains tests written using"):
		return framework.Listing{}, fmt.Errorf("%w: %s printed gtest's help instead of its tests; check the arguments %q", framework.ErrUsage, p.Name, p.Args)
	case errors.Is(err, os.ErrNotExist):
		cases, err = parseTextListing(output)
	}
	if err == nil && p.Launcher.Used() {
		output, err = "", p.checkRanksRecord(exec)
	}
	if err != nil {
		return framework.Choose(p.Suite, []framework.Case{framework.Unlisted(p.Name, exit, output, err)})
	}
	runDisabled := runsDisabled(p.Suite)
	cases = framework.Distinct(cases)
	p.listed = cases
	executable := p.executable()
	for i := range cases {
		c := &cases[i]
		c.Program = executable
		if !runDisabled && disabled.MatchString(c.Name) {
			c.Settled = &framework.Outcome{Status: result.Skipped, Message: "disabled"}
		}
	}
	return framework.Choose(p.Suite, cases)
}

// checkRanksRecord runs no test on each rank, to learn whether it writes a record. The
// main of many an MPI program turns that off, so that ranks don't write to one file.
func (p *program) checkRanksRecord(exec framework.Exec) error {
	prefix := filepath.Join(p.Scratch, "rank")
	c := p.command(p.Env, "--gtest_filter=-*")
	c.Args = append([]string{"sh", "-c", `exec "$@" "--gtest_output=xml:$0${` + ranks.Variable + `:?}.xml"`, prefix}, c.Args...)
	var silent []int
	if exit, _, err := exec(c); err == nil && exit.OK() { // or else it proves nothing
		for rank := range p.Launcher.Ranks {
			if !framework.IsFile(prefix + strconv.Itoa(rank) + ".xml") {
				silent = append(silent, rank)
			}
		}
	}
	if len(silent) > 0 {
		return fmt.Errorf("its main removes or redirects gtest's XML report on %s, and each rank must write one", result.NameRanks(silent))
	}
	return nil
}

var disabled = regexp.MustCompile(`(^|[./])DISABLED_`)

// escapedByte matches the escape that gtest writes for each byte of a UTF-8
// character, and an escaped backslash, which must not be taken for its start.
var escapedByte = regexp.MustCompile(`\\(\\|u00[89A-F][0-9A-F])`)

func parseJSONListing(data []byte) ([]framework.Case, error) {
	var list struct {
		Suites []struct {
			Name  string
			Tests []struct {
				Name, File string
				Line       int
			} `json:"testsuite"`
		} `json:"testsuites"`
	}
	// Some releases leave control characters in printed parameters unescaped.
	for i, c := range data {
		data[i] = max(c, ' ')
	}
	data = escapedByte.ReplaceAllFunc(data, func(escape []byte) []byte {
		if b, err := strconv.ParseUint(string(escape[2:]), 16, 8); err == nil {
			return []byte{byte(b)}
		}
		return escape
	})
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("read gtest's listing: %w", err)
	}
	var cases []framework.Case
	for _, s := range list.Suites {
		for _, t := range s.Tests {
			cases = append(cases, framework.Case{Name: s.Name + "." + t.Name, File: t.File, Line: t.Line})
		}
	}
	return cases, nil
}

var (
	// The first suite may follow a banner that has left its line open.
	suiteLine = regexp.MustCompile(`^(?:.*[.:!] )??(\S+\.)(  # .*)?$`)
	testLine  = regexp.MustCompile(`^  (\S+)(  # .*)?$`)
)

// parseTextListing reads the only listing that gtest had before 1.8.1. A banner
// that passes for a test here is later an error, having no record.
func parseTextListing(output string) ([]framework.Case, error) {
	if err := framework.CheckUncut(output); err != nil {
		return nil, err
	}
	var cases []framework.Case
	suite := ""
	for line := range strings.SplitSeq(output, "\n") {
		if m := testLine.FindStringSubmatch(line); m != nil && suite != "" {
			cases = append(cases, framework.Case{Name: suite + m[1]})
		} else if m := suiteLine.FindStringSubmatch(line); m != nil {
			suite = m[1]
		} else {
			suite = ""
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("the program exited with 0 without listing its tests")
	}
	return cases, nil
}
