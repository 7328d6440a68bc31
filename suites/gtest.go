package suites

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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

// gtestMatch applies a gtestPattern as gtest does: each "?" is any one byte.
func gtestMatch(pattern, name string) bool {
	if len(pattern) != len(name) {
		return false
	}
	for i := range len(pattern) {
		if pattern[i] != '?' && pattern[i] != name[i] {
			return false
		}
	}
	return true
}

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
			if !gtestMatch(pattern, name) {
				continue
			}
			other := gtestPattern(name)
			if !slices.ContainsFunc(cases, func(c Case) bool { return gtestMatch(other, c.Name) }) {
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
