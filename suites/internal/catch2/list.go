package catch2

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
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

func (p *program) List(exec framework.Exec) (framework.Listing, error) {
	var last framework.ProcessResult
	ask := func(flags ...string) (framework.ProcessResult, error) {
		a := parseArgs(p.Args)
		command := isolate.Command{Args: slices.Concat(p.Paths, a.selection, a.options, flags), Env: p.Env, Dir: p.Dir}
		var err error
		if last.Exit, last.Output, err = exec(command); err == nil && last.Exit.Signal != 0 {
			err = errors.New(last.Exit.String())
		}
		return last, err
	}
	cases, err := p.list(ask)
	if err != nil {
		return framework.Choose(p.Suite, []framework.Case{framework.Unlisted(p.Name, last.Exit, last.Output, err)})
	}
	p.listed = cases
	for i := range cases {
		cases[i].Program = p
	}
	return framework.Choose(p.Suite, cases)
}

// asker runs the program with more flags.
type asker func(flags ...string) (framework.ProcessResult, error)

var versionLine = regexp.MustCompile(`(?m)^framework: +Catch.*\nversion: +(\d+)`)

func (p *program) list(ask asker) ([]framework.Case, error) {
	if p.major == 0 { // a script that the config vouches for
		r, err := ask("--libidentify")
		if err != nil {
			return nil, err
		}
		m := versionLine.FindStringSubmatch(r.Output)
		if m == nil {
			return nil, errors.New("the program does not answer --libidentify as Catch2 does")
		}
		p.major, _ = strconv.Atoi(m[1])
	}
	if p.major == 2 {
		return listV2(ask)
	}
	return listV3(ask, filepath.Join(p.Scratch, "list.xml"))
}

func listV3(ask asker, file string) ([]framework.Case, error) {
	r, err := ask("--list-tests", "--order", "decl", "--reporter", "xml", "--out", file)
	if err != nil {
		return nil, err
	}
	data, err := framework.ReadBounded("Catch2's listing", file, framework.MaxListing)
	switch {
	case errors.Is(err, os.ErrNotExist) || !r.Exit.OK():
		return nil, fmt.Errorf("the program did not list its tests (%s)", r.Exit)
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
	if err := framework.DecodeXML(data).Decode(&doc); err != nil {
		return nil, fmt.Errorf("read Catch2's listing: %w", err)
	}
	var cases []framework.Case
	for _, t := range doc.Tests {
		cases = append(cases, framework.Case{Name: strings.TrimSpace(t.Name), File: t.File, Line: t.Line, Markers: parseTags(t.Tags)})
	}
	return tellApart(cases), nil
}

var (
	nameLine = regexp.MustCompile(`(?m)^(?:"(#.*)"|(.*))\t@(.*):(\d+)$`)
	// In the listing for people, a name's further lines are indented by four,
	// and tags by six.
	textListing = regexp.MustCompile(`(?s)(?:All available|Matching) test cases:\n(|.*?\n)\d+ (?:matching )?test cases?\n`)
	textEntry   = regexp.MustCompile(`(?m)^(  \S.*\n(?:    \S.*\n)*)((?:      .*\n)*)`)
	// A line is wrapped at a space, which is lost, or beside punctuation.
	lineWrap = regexp.MustCompile(`([\])}>.,:;*+\-=&/\\])\n +|\n +([\[({<|])`)
)

// listV2 needs two listings: only one has tags, and it wraps long names.
// Both exit with the number of tests, so each vouches for the other instead.
func listV2(ask asker) ([]framework.Case, error) {
	r, err := ask("--list-tests", "--order", "decl")
	if err = cmp.Or(err, framework.CheckUncut(r.Output)); err != nil {
		return nil, err
	}
	text := textListing.FindStringSubmatch(r.Output)
	if text == nil {
		return nil, fmt.Errorf("the program did not list its tests (%s)", r.Exit)
	}
	r, err = ask("--list-test-names-only", "--order", "decl", "--verbosity", "high")
	if err = cmp.Or(err, framework.CheckUncut(r.Output)); err != nil {
		return nil, err
	}
	names := nameLine.FindAllStringSubmatch(r.Output, -1)
	entries := textEntry.FindAllStringSubmatch(unindentNames(text[1], names), -1)
	if len(names) != len(entries) {
		return nil, fmt.Errorf("one of Catch2's listings has %d tests and the other %d", len(entries), len(names))
	}
	var cases []framework.Case
	for i, m := range names {
		line, _ := strconv.Atoi(m[4])
		tags := strings.Join(strings.Fields(lineWrap.ReplaceAllString(entries[i][2], "$1$2")), " ")
		cases = append(cases, framework.Case{Name: strings.TrimSpace(m[1] + m[2]), File: m[3], Line: line, Markers: parseTags(tags)})
	}
	if len(cases) > 0 {
		cases[0].Name = withoutBanner(cases[0].Name, entries[0][1])
	}
	return framework.Distinct(cases), nil
}

// indentedName matches the blanks that a name begins with, and its first word.
var indentedName = regexp.MustCompile(`^[ \t]+(\S+)`)

// unindentNames takes from the listing for people the blanks that any of the names
// begin with, since there they would pass for a further line of a name, or for tags.
func unindentNames(listing string, names [][]string) string {
	listing = "\n" + listing
	for _, name := range names {
		if m := indentedName.FindStringSubmatch(name[2]); m != nil {
			listing = strings.Replace(listing, "\n  "+m[0], "\n  "+m[1], 1)
		}
	}
	return listing
}

// withoutBanner returns the name at the end of a line that the program may have
// begun with words of its own. The same name, wrapped, tells where it starts.
func withoutBanner(line, wrapped string) string {
	var pieces []string
	for piece := range strings.Lines(wrapped) {
		piece = regexp.QuoteMeta(strings.TrimSpace(piece))
		if strings.HasSuffix(piece, "-") {
			piece += "?" // a word that is too long for a line is hyphenated
		}
		pieces = append(pieces, piece)
	}
	// A name that begins with "#" is in quotes.
	name, err := regexp.Compile(`(` + strings.Join(pieces, ` *`) + `) *"?$`)
	if err != nil {
		return line // it is not UTF-8
	}
	if m := name.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return line
}

var bracketed = regexp.MustCompile(`\[([^\]]+)\]`)

func parseTags(text string) (tags []string) {
	for _, m := range bracketed.FindAllStringSubmatch(text, -1) {
		tags = append(tags, m[1])
	}
	return tags
}
