package catch2

import (
	"regexp"
	"slices"
	"strings"
)

// arguments is a Catch2 command line, less the options that are ours to set.
type arguments struct {
	options   []string
	selection []string // test specs, and the options that choose tests
	reports   []string // the files that it names for its reporters
}

// optionWord splits a word as Catch2's parser does, which also takes a space
// inside the word as a separator.
var optionWord = regexp.MustCompile(`^(-[^ :=]+)([ :=])?`)

func parseArgs(args []string) (a arguments) {
	for len(args) > 0 {
		m := optionWord.FindStringSubmatch(args[0])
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
		if m[2] == "" && len(args) > 1 && !strings.HasPrefix(args[1], "-") && !slices.Contains(switches, m[1]) {
			n = 2
		}
		switch m[1] {
		case "-o", "--out":
			a.reports = append(a.reports, strings.TrimPrefix(args[n-1], m[0]))
		case "-r", "--reporter":
			if _, rest, found := strings.Cut(args[n-1], "::out="); found {
				file, _, _ := strings.Cut(rest, "::")
				a.reports = append(a.reports, file)
			}
		case "--order", "--durations", "-v", "--verbosity", "--allow-running-no-tests":
		case "-f", "--input-file", "--shard-count", "--shard-index":
			a.selection = append(a.selection, args[:n]...)
		default:
			a.options = append(a.options, args[:n]...)
		}
		args = args[n:]
	}
	return a
}

var switches = []string{
	"-s", "--success", "-b", "--break", "-e", "--nothrow", "-i", "--invisibles", "-a", "--abort",
	"-#", "--filenames-as-tags", "--skip-benchmarks", "--benchmark-no-analysis", "--allow-running-no-tests",
}
