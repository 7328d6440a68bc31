package suites

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/isolate"
)

func (c *catch2) List(exec Exec) (Listing, error) {
	var last ProcessResult
	ask := func(flags ...string) (ProcessResult, error) {
		a := parseCatch2Args(c.Args)
		command := isolate.Command{Args: slices.Concat(c.Paths, a.selection, a.options, flags), Env: c.Env, Dir: c.Dir}
		var err error
		if last.Exit, last.Output, err = exec(command); err == nil && last.Exit.Signal != 0 {
			err = errors.New(last.Exit.String())
		}
		return last, err
	}
	cases, err := c.list(ask)
	if err != nil {
		return c.choose([]Case{unlisted(c.Name, last.Exit, last.Output, err)})
	}
	cases = distinct(cases) // tests may share a name if their fixtures or tags differ
	c.names = namesOf(cases)
	for i := range cases {
		cases[i].Program = c
	}
	return c.choose(cases)
}

// catch2Asker runs the program with more flags.
type catch2Asker func(flags ...string) (ProcessResult, error)

var catch2Version = regexp.MustCompile(`(?m)^framework: +Catch.*\nversion: +(\d+)`)

func (c *catch2) list(ask catch2Asker) ([]Case, error) {
	if c.major == 0 { // a script that the config vouches for
		r, err := ask("--libidentify")
		if err != nil {
			return nil, err
		}
		m := catch2Version.FindStringSubmatch(r.Output)
		if m == nil {
			return nil, errors.New("the program does not answer --libidentify as Catch2 does")
		}
		c.major, _ = strconv.Atoi(m[1])
	}
	if c.major == 2 {
		return listCatch2V2(ask)
	}
	return listCatch2V3(ask, filepath.Join(c.Scratch, "list.xml"))
}

func listCatch2V3(ask catch2Asker, file string) ([]Case, error) {
	r, err := ask("--list-tests", "--order", "decl", "--reporter", "xml", "--out", file)
	if err != nil {
		return nil, err
	}
	data, err := readBounded("Catch2's listing", file, maxListing)
	switch {
	case errors.Is(err, os.ErrNotExist) || !r.Exit.OK():
		return nil, fmt.Errorf("%s, and no listing", r.Exit)
	case err != nil:
		return nil, err
	}
	var doc struct {
		XMLName xml.Name `xml:"MatchingTests"`
		Tests   []struct {
			Name, Tags string
			File       string `xml:"SourceInfo>File"`
			Line       int    `xml:"SourceInfo>Line"`
		} `xml:"TestCase"`
	}
	if err := decodeXML(data).Decode(&doc); err != nil {
		return nil, fmt.Errorf("read Catch2's listing: %w", err)
	}
	var cases []Case
	for _, t := range doc.Tests {
		cases = append(cases, Case{Name: strings.TrimSpace(t.Name), File: t.File, Line: t.Line, markers: catch2Tags(t.Tags)})
	}
	return cases, nil
}

var (
	catch2NameLine = regexp.MustCompile(`(?m)^(?:"(#.*)"|(.*))\t@(.*):(\d+)$`)
	// In the listing for people, a name's further lines are indented by four,
	// and tags by six.
	catch2TextList  = regexp.MustCompile(`(?s)(?:All available|Matching) test cases:\n(|.*?\n)\d+ (?:matching )?test cases?\n`)
	catch2TextEntry = regexp.MustCompile(`(?m)^  \S.*\n(?:    \S.*\n)*((?:      .*\n)*)`)
	// A line is wrapped at a space, which is lost, or beside punctuation.
	catch2Wrap = regexp.MustCompile(`([\])}>.,:;*+\-=&/\\])\n +|\n +([\[({<|])`)
)

// listCatch2V2 needs two listings: only one has tags, and it wraps long names.
// Both exit with the number of tests, so each vouches for the other instead.
func listCatch2V2(ask catch2Asker) ([]Case, error) {
	r, err := ask("--list-tests", "--order", "decl")
	if err = cmp.Or(err, checkUncut(r.Output)); err != nil {
		return nil, err
	}
	text := catch2TextList.FindStringSubmatch(r.Output)
	if text == nil {
		return nil, fmt.Errorf("%s, and no listing", r.Exit)
	}
	entries := catch2TextEntry.FindAllStringSubmatch(text[1], -1)
	r, err = ask("--list-test-names-only", "--order", "decl", "--verbosity", "high")
	if err = cmp.Or(err, checkUncut(r.Output)); err != nil {
		return nil, err
	}
	names := catch2NameLine.FindAllStringSubmatch(r.Output, -1)
	if len(names) != len(entries) {
		return nil, fmt.Errorf("one of Catch2's listings has %d tests and the other %d", len(entries), len(names))
	}
	var cases []Case
	for i, m := range names {
		line, _ := strconv.Atoi(m[4])
		tags := strings.Join(strings.Fields(catch2Wrap.ReplaceAllString(entries[i][1], "$1$2")), " ")
		cases = append(cases, Case{Name: strings.TrimSpace(m[1] + m[2]), File: m[3], Line: line, markers: catch2Tags(tags)})
	}
	return cases, nil
}

var catch2Tag = regexp.MustCompile(`\[([^\]]+)\]`)

func catch2Tags(text string) (tags []string) {
	for _, m := range catch2Tag.FindAllStringSubmatch(text, -1) {
		tags = append(tags, m[1])
	}
	return tags
}
