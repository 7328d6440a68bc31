package plan

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// maxListLine is far beyond the longest name of a typed or parametrized test.
const maxListLine = 1 << 20

// listLine is a line of --tests-from or --exclude-from that is not all comment.
type listLine struct {
	pos     yamlfile.Pos
	text    string // which may be a name that holds a "#"
	pattern string // the text without its comment
}

var comment = regexp.MustCompile(`(^|\s+)#.*`)

func readLists(paths []string) (lines []listLine, err error) {
	for _, path := range paths {
		more, err := readList(path)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

func readList(path string) (lines []listLine, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	scanner := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxListLine)
	for pos := (yamlfile.Pos{File: path, Line: 1}); scanner.Scan(); pos.Line++ {
		text := strings.TrimSpace(scanner.Text())
		if strings.ContainsAny(text, "\x00\r") {
			return nil, pos.Errorf("it holds a NUL or a lone carriage return; save the list as UTF-8, with LF or CRLF after each line")
		}
		if pattern := comment.ReplaceAllString(text, ""); pattern != "" {
			lines = append(lines, listLine{pos, text, pattern})
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return lines, nil
}

// inList is what the lines of some lists mean.
type inList struct {
	tests     map[*Test]bool
	unmatched []listLine
	vague     bool // some line is no test's name, so it may mean one that could not be listed
}

func (l *listing) lookUp(lines []listLine) inList {
	var names []string
	for _, line := range lines {
		names = append(names, line.text, line.pattern)
	}
	named, found := l.named(names), inList{tests: map[*Test]bool{}}
	for _, line := range lines {
		tests := named[line.text]
		if tests == nil {
			tests = named[line.pattern]
		}
		if found.vague = found.vague || tests == nil; tests == nil && strings.ContainsAny(line.pattern, "*?") {
			tests = l.index.Glob(line.pattern)
		}
		if tests == nil {
			found.unmatched = append(found.unmatched, line)
		}
		for _, t := range tests {
			found.tests[t] = true
		}
	}
	return found
}

// applyLists narrows the tests by --tests-from and --exclude-from.
func (p *Plan) applyLists(cfg *config.Resolved, l *listing, tests []*Test) ([]*Test, error) {
	wantedLines, err := readLists(cfg.TestsFrom)
	if err != nil {
		return nil, fmt.Errorf("--tests-from: %w", err)
	}
	excludedLines, err := readLists(cfg.ExcludeFrom)
	if err != nil {
		return nil, fmt.Errorf("--exclude-from: %w", err)
	}
	wanted, excluded := l.lookUp(wantedLines), l.lookUp(excludedLines)

	surely := func(line listLine) bool { return l.hasAllFor(line.pattern) }
	for _, text := range describeUnmatched(wanted.unmatched, surely, "no test") {
		p.Risks = append(p.Risks, result.Warning{Risk: result.MissingTest, Text: text})
	}
	p.Warnings = slices.Concat(p.Warnings,
		describeUnmatched(wanted.unmatched, func(line listLine) bool { return !surely(line) }, "none of the tests that this run lists"),
		describeUnmatched(excluded.unmatched, surely, "no test"))

	if len(cfg.TestsFrom) > 0 {
		tests = p.narrow(tests, "--tests-from selects none of the %d tests", func(t *Test) bool {
			return wanted.tests[t] || wanted.vague && t.Case.Unlisted()
		})
	}
	return p.narrow(tests, "--exclude-from leaves none of the %d tests", func(t *Test) bool { return !excluded.tests[t] }), nil
}

// describeUnmatched returns a warning for each of the first lines that are picked.
func describeUnmatched(lines []listLine, picked func(listLine) bool, what string) (warnings []string) {
	const most = 10
	lines = slices.DeleteFunc(slices.Clone(lines), func(line listLine) bool { return !picked(line) })
	for _, line := range lines[:min(len(lines), most)] {
		warnings = append(warnings, fmt.Sprintf("%s: %q matches %s", line.pos, line.pattern, what))
	}
	if len(lines) > most {
		warnings[most-1] += fmt.Sprintf(", and the same holds for %d more lines", len(lines)-most)
	}
	return warnings
}
