package suites

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

func (g *gtest) List(exec Exec) (Listing, error) {
	file := filepath.Join(g.Scratch, "list.json")
	exit, output, err := exec(g.command(g.Env, "--gtest_list_tests", "--gtest_output=json:"+file))
	if err != nil || !exit.OK() {
		return g.choose([]Case{unlisted(g.Name, exit, output, err)})
	}
	var cases []Case
	data, err := readBounded("gtest's listing", file, maxListing)
	switch {
	case err == nil:
		cases, err = gtestJSONList(data)
	case strings.Contains(output, "This program contains tests written using"):
		return Listing{}, fmt.Errorf("%w: %s printed gtest's help instead of its tests; check the arguments %q", ErrUsage, g.Name, g.Args)
	case errors.Is(err, os.ErrNotExist):
		cases, err = gtestTextList(output)
	}
	if err != nil {
		return g.choose([]Case{unlisted(g.Name, exit, output, err)})
	}
	runDisabled := slices.Contains(g.Env, "GTEST_ALSO_RUN_DISABLED_TESTS=1") ||
		slices.ContainsFunc(g.Args, func(arg string) bool { return strings.HasPrefix(arg, "--gtest_also_run_disabled_tests") })
	cases = distinct(cases)
	g.names = namesOf(cases)
	for i := range cases {
		c := &cases[i]
		c.Program = g
		if !runDisabled && gtestDisabled.MatchString(c.Name) {
			c.Settled = &Outcome{Status: result.Skipped, Message: "disabled"}
		}
	}
	return g.choose(cases)
}

var gtestDisabled = regexp.MustCompile(`(^|[./])DISABLED_`)

// gtestByte matches the escape that gtest writes for each byte of a UTF-8
// character, and an escaped backslash, which must not be taken for its start.
var gtestByte = regexp.MustCompile(`\\(\\|u00[89A-F][0-9A-F])`)

func gtestJSONList(data []byte) ([]Case, error) {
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
	data = gtestByte.ReplaceAllFunc(data, func(escape []byte) []byte {
		if b, err := strconv.ParseUint(string(escape[2:]), 16, 8); err == nil {
			return []byte{byte(b)}
		}
		return escape
	})
	if err := json.Unmarshal(data, &list); err != nil {
		return nil, fmt.Errorf("read gtest's listing: %w", err)
	}
	var cases []Case
	for _, s := range list.Suites {
		for _, t := range s.Tests {
			cases = append(cases, Case{Name: s.Name + "." + t.Name, File: t.File, Line: t.Line})
		}
	}
	return cases, nil
}

var (
	gtestSuiteLine = regexp.MustCompile(`^(\S+\.)(  # .*)?$`)
	gtestTestLine  = regexp.MustCompile(`^  (\S+)(  # .*)?$`)
)

// gtestTextList reads the only listing that gtest had before 1.8.1. A banner
// that passes for a test here is later an error, having no record.
func gtestTextList(output string) ([]Case, error) {
	if err := checkUncut(output); err != nil {
		return nil, err
	}
	var cases []Case
	suite := ""
	for line := range strings.SplitSeq(output, "\n") {
		if m := gtestTestLine.FindStringSubmatch(line); m != nil && suite != "" {
			cases = append(cases, Case{Name: suite + m[1]})
		} else if m := gtestSuiteLine.FindStringSubmatch(line); m != nil {
			suite = m[1]
		} else {
			suite = ""
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("the program exited with 0 and gave no listing")
	}
	return cases, nil
}
