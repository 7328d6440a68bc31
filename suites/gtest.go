package suites

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// gtest is one GoogleTest program.
type gtest struct {
	Suite
	names []string // of all its listed tests
}

func openGTest(s Suite) (Adapter, error) { return &gtest{Suite: s}, nil }

// gtestVariables are those by which gtest itself changes what runs, or how a
// result is recorded. Others that begin with GTEST_ are a project's own.
var gtestVariables = []string{
	"GTEST_ALSO_RUN_DISABLED_TESTS", "GTEST_BREAK_ON_FAILURE", "GTEST_BRIEF", "GTEST_COLOR",
	"GTEST_FAIL_FAST", "GTEST_FILTER", "GTEST_FLAGFILE", "GTEST_LIST_TESTS", "GTEST_OUTPUT",
	"GTEST_REPEAT", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE", "GTEST_SHUFFLE",
	"GTEST_STREAM_RESULT_TO", "GTEST_THROW_ON_FAILURE", "GTEST_TOTAL_SHARDS",
	"TESTBRIDGE_TEST_ONLY", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST", "TEST_PREMATURE_EXIT_FILE",
	"TEST_TMPDIR", "XML_OUTPUT_FILE",
}

// Inherit returns env without the variables that would make a framework skip
// tests silently.
func Inherit(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(gtestVariables, name)
	})
}

// command puts our flags last, where they win over the user's. The user's own
// --gtest_filter has already narrowed the listing.
func (g *gtest) command(env []string, flags ...string) isolate.Command {
	return isolate.Command{Args: slices.Concat(g.Paths, g.Args, flags, []string{"--gtest_color=no"}), Env: env, Dir: g.Dir}
}

func (g *gtest) List(exec Exec) (Listing, error) {
	file := filepath.Join(g.Scratch, "list.json")
	exit, output, err := exec(g.command(g.Env, "--gtest_list_tests", "--gtest_output=json:"+file))
	if err != nil || !exit.OK() {
		return g.choose([]Case{unlisted(g.Name, exit, output, err)})
	}
	var cases []Case
	data, err := os.ReadFile(file)
	switch {
	case err == nil:
		cases, err = gtestJSONList(data)
	case strings.Contains(output, "This program contains tests written using"):
		return Listing{}, fmt.Errorf("%w: %s printed gtest's help instead of its tests; check the arguments %q", ErrUsage, g.Name, g.Args)
	default:
		cases, err = gtestTextList(output)
	}
	if err != nil {
		return g.choose([]Case{unlisted(g.Name, exit, output, err)})
	}
	runDisabled := slices.Contains(g.Env, "GTEST_ALSO_RUN_DISABLED_TESTS=1") ||
		slices.ContainsFunc(g.Args, func(arg string) bool { return strings.HasPrefix(arg, "--gtest_also_run_disabled_tests") })
	for i := range cases {
		c := &cases[i]
		c.Program = g
		g.names = append(g.names, c.Name)
		if !runDisabled && gtestDisabled.MatchString(c.Name) {
			c.Settled = &Outcome{Status: result.Skipped, Message: "disabled"}
		}
	}
	return g.choose(cases)
}

var gtestDisabled = regexp.MustCompile(`(^|[./])DISABLED_`)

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
	data = bytes.Map(func(r rune) rune { return max(r, ' ') }, data)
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
		return nil, fmt.Errorf("the program exited with 0 and gave no listing")
	}
	return cases, nil
}

// maxArgument is half of the kernel's limit on one argument.
const maxArgument = 64 << 10

func (g *gtest) Command(l Launch) (isolate.Command, error) {
	flag := "--gtest_filter=" + g.filter(l.Cases)
	if len(flag) > maxArgument {
		file := filepath.Join(l.Scratch, "flags")
		if err := os.WriteFile(file, []byte(flag+"\n"), 0o600); err != nil {
			return isolate.Command{}, err
		}
		flag = "--gtest_flagfile=" + file
	}
	env := append(slices.Clone(l.Env), "TEST_PREMATURE_EXIT_FILE="+filepath.Join(l.Scratch, gtestRunning))
	return g.command(env, flag, "--gtest_output=xml:"+filepath.Join(l.Scratch, gtestRecord)), nil
}

// gtestPattern stands in for the separators, which a filter can't escape.
var gtestPattern = strings.NewReplacer(":", "?", "-", "?", "*", "?").Replace

// filter selects the cases, less the other tests that their wildcards match.
func (g *gtest) filter(cases []Case) string {
	var wanted, unwanted []string
	for _, c := range cases {
		pattern := gtestPattern(c.Name)
		wanted = append(wanted, pattern)
		if !strings.Contains(pattern, "?") {
			continue
		}
		for _, name := range g.names {
			if len(name) != len(pattern) || !filter.Glob(pattern, name) {
				continue
			}
			other := gtestPattern(name)
			if !slices.ContainsFunc(cases, func(c Case) bool { return filter.Glob(other, c.Name) }) {
				unwanted = append(unwanted, other)
			}
		}
	}
	if len(unwanted) == 0 {
		return strings.Join(wanted, ":")
	}
	return strings.Join(wanted, ":") + "-" + strings.Join(unwanted, ":")
}

var gtestProgress = regexp.MustCompile(`\[ (RUN     | FAILED ) \] (.+?)(?:, where .*| \(\d+ ms\))?$`)

func (g *gtest) Progress(line string) (name string, failed, ok bool) {
	m := gtestProgress.FindStringSubmatch(line)
	if m == nil {
		return "", false, false
	}
	return m[2], m[1] == " FAILED ", true
}
