package doctest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
)

// arguments is a doctest command line, less the options that are ours to set.
type arguments struct {
	options       []string
	filters       []testFilter
	obstacle      string   // an option under which the cases can't be run one by one
	reports       []string // the files that it names for its reporters
	noSkip        bool
	caseSensitive bool
}

// testFilter is one of the options that choose tests.
type testFilter struct{ option, value string }

// longNames has the long name of each option that matters here, by its short one.
var longNames = map[string]string{
	"tc": "test-case", "tce": "test-case-exclude", "ts": "test-suite", "tse": "test-suite-exclude",
	"sf": "source-file", "sfe": "source-file-exclude", "ns": "no-skip", "cs": "case-sensitive",
	"r": "reporters", "o": "out", "ob": "order-by", "q": "quiet",
	"npf": "no-path-filenames", "nln": "no-line-numbers", "nss": "no-skipped-summary",
	"f": "first", "l": "last", "ne": "no-exitcode", "nr": "no-run", "c": "count", "h": "help", "?": "help", "v": "version",
	"ltc": "list-test-cases", "lts": "list-test-suites", "lr": "list-reporters",
}

// needValues are the options that doctest heeds only with "=" and a value. Without
// one, as in "-o FILE", the word is the program's own.
var needValues = []string{
	"test-case", "test-case-exclude", "test-suite", "test-suite-exclude", "source-file", "source-file-exclude",
	"reporters", "out", "order-by", "first", "last",
}

// optionWord splits a word as doctest does, which takes any number of dashes.
var optionWord = regexp.MustCompile(`(?s)^-+(?:dt-)?([^=]*)=?(.*)`)

// readOption returns the long name and the value of the option that a word is, if any.
func readOption(word string) (name, value string) {
	m := optionWord.FindStringSubmatch(word)
	if m == nil {
		return "", ""
	}
	if name, value = cmp.Or(longNames[m[1]], m[1]), m[2]; value == "" && slices.Contains(needValues, name) {
		return "", ""
	}
	return name, value
}

func parseArgs(args []string) (a arguments) {
	for _, word := range args {
		name, value := readOption(word)
		on := !slices.Contains([]string{"0", "false", "off", "no"}, strings.ToLower(value))
		switch name {
		case "test-case", "test-case-exclude", "test-suite", "test-suite-exclude", "source-file", "source-file-exclude":
			a.filters = append(a.filters, testFilter{name, value})
			continue
		case "out":
			a.reports = append(a.reports, value)
			continue
		case "reporters", "order-by", "quiet", "no-path-filenames", "no-line-numbers", "no-skipped-summary":
			continue
		case "first", "last", "no-exitcode", "no-run", "count", "help", "version", "list-test-cases", "list-test-suites", "list-reporters":
			if on {
				a.obstacle = word
			}
			continue
		case "no-skip":
			a.noSkip = on
			continue
		case "case-sensitive":
			a.caseSensitive = on
		}
		a.options = append(a.options, word)
	}
	return a
}

// words returns the line again, with only the last use of each filter, which is
// the one that doctest would heed. In several such lines joined, every filter holds.
func (a arguments) words() []string {
	words := slices.Clone(a.options)
	if a.noSkip {
		words = append(words, "--dt-no-skip")
	}
	for i, f := range a.filters {
		if !slices.ContainsFunc(a.filters[i+1:], func(later testFilter) bool { return later.option == f.option }) {
			words = append(words, "--dt-"+f.option+"="+f.value)
		}
	}
	return words
}

// chooses reports whether a test passes all the filters.
func (a arguments) chooses(t *test) bool {
	return !slices.ContainsFunc(a.filters, func(f testFilter) bool {
		field, excludes := strings.CutSuffix(f.option, "-exclude")
		text := map[string]string{"test-case": t.Name, "test-suite": t.Suite, "source-file": t.File}[field]
		return a.matches(splitPatterns(f.value), text) == excludes
	})
}

// matches applies patterns as doctest does: a "?" is one byte, and only the
// letters of ASCII have two cases.
func (a arguments) matches(patterns []string, text string) bool {
	bytewise := func(s string) string {
		runes := make([]rune, len(s))
		for i, b := range []byte(s) {
			if runes[i] = rune(b); !a.caseSensitive && 'A' <= b && b <= 'Z' {
				runes[i] += 'a' - 'A'
			}
		}
		return string(runes)
	}
	text = bytewise(text)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return filter.Glob(bytewise(pattern), text) })
}

var (
	escapedPattern = regexp.MustCompile(`(?s)(?:\\.|[^,])+`)
	unescape       = strings.NewReplacer(`\,`, `,`, `\\`, `\`).Replace
)

// splitPatterns cuts a filter's value at each comma that is not escaped.
func splitPatterns(value string) (patterns []string) {
	for _, pattern := range escapedPattern.FindAllString(value, -1) {
		patterns = append(patterns, unescape(pattern))
	}
	return patterns
}
