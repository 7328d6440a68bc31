package suites

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
)

// catch2 is one Catch2 program. It is no Batcher: neither version says on the
// console which test has started.
type catch2 struct {
	Suite
	major int      // 0 until it is known
	names []string // of all its listed tests
}

func openCatch2(s Suite) (Adapter, error) {
	return &catch2{Suite: s, major: identify(s.Paths[0]).major}, nil
}

// catch2Args is a Catch2 command line, less the options that are ours to set.
type catch2Args struct {
	options   []string
	selection []string // test specs, and the options that choose tests
}

// catch2Option splits a word as Catch2's parser does, which also takes a space
// inside the word as a separator.
var catch2Option = regexp.MustCompile(`^(-[^ :=]+)([ :=])?`)

func parseCatch2Args(args []string) (a catch2Args) {
	for len(args) > 0 {
		m := catch2Option.FindStringSubmatch(args[0])
		if m == nil {
			if args[0] != "" {
				a.selection = append(a.selection, args[0])
			}
			args = args[1:]
			continue
		}
		// A program may add options of its own, so any that is not a known switch
		// keeps the next word. If that was a spec, it still holds for listed tests.
		n := 1
		if m[2] == "" && len(args) > 1 && !strings.HasPrefix(args[1], "-") && !slices.Contains(catch2Switches, m[1]) {
			n = 2
		}
		switch m[1] {
		case "-r", "--reporter", "-o", "--out", "--order", "--durations", "-v", "--verbosity", "--allow-running-no-tests":
		case "-f", "--input-file", "--shard-count", "--shard-index":
			a.selection = append(a.selection, args[:n]...)
		default:
			a.options = append(a.options, args[:n]...)
		}
		args = args[n:]
	}
	return a
}

var catch2Switches = []string{
	"-s", "--success", "-b", "--break", "-e", "--nothrow", "-i", "--invisibles", "-a", "--abort",
	"-#", "--filenames-as-tags", "--skip-benchmarks", "--benchmark-no-analysis", "--allow-running-no-tests",
}

func (c *catch2) Command(l Launch) (isolate.Command, error) {
	var specs []string
	for _, test := range l.Cases {
		specs = append(specs, c.spec(test.Name))
	}
	record := filepath.Join(l.Scratch, catch2Record)
	flags := []string{"--reporter", "xml", "--out", record, "--durations", "yes"}
	if c.major > 2 {
		// Without the last flag, a test that skips makes the exit code a failure.
		// Durations would be printed too, with names that a ctest rule might match.
		flags = []string{"--reporter", "console::colour-mode=none", "--reporter", "xml::out=" + record, "--allow-running-no-tests"}
	}
	args := slices.Concat(c.Paths, parseCatch2Args(c.Args).options, flags,
		[]string{"--order", "decl", strings.Join(specs, ",")})
	return isolate.Command{Args: args, Env: l.Env, Dir: c.Dir}, nil
}

// spec selects the named test, less the others that its wildcards match.
func (c *catch2) spec(name string) string {
	pattern := catch2Pattern(name)
	spec := quoteCatch2(pattern)
	if !strings.Contains(pattern, "*") {
		return spec
	}
	for _, other := range c.names {
		if catch2Match(pattern, other) && !catch2Match(catch2Pattern(other), name) {
			spec += "~" + quoteCatch2(catch2Pattern(other))
		}
	}
	return spec
}

// catch2Pattern returns the narrowest pattern for a name. No escape takes the
// meaning from a leading "exclude:", nor from a "*" at either end.
func catch2Pattern(name string) string {
	if strings.HasPrefix(name, "exclude:") {
		return "*" + name[1:]
	}
	return name
}

func catch2Match(pattern, name string) bool {
	pattern, anyHead := strings.CutPrefix(strings.ToLower(pattern), "*")
	pattern, anyTail := strings.CutSuffix(pattern, "*")
	switch name = strings.ToLower(name); {
	case anyHead && anyTail:
		return strings.Contains(name, pattern)
	case anyHead:
		return strings.HasSuffix(name, pattern)
	case anyTail:
		return strings.HasPrefix(name, pattern)
	}
	return name == pattern
}

var catch2Special = regexp.MustCompile(`[\\,\[\]"~*]`)

func quoteCatch2(pattern string) string {
	return fmt.Sprintf(`"%s"`, catch2Special.ReplaceAllString(pattern, `\$0`))
}
