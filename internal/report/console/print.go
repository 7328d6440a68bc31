package console

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/cordon-ci/cordon/internal/report/explain"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	defaultWidth = 80
	// maxReason keeps a verdict to a few lines; the summary has the rest.
	maxReason = 300
	// minReason holds a finding's kind and the start of its kernel.
	minReason = 30
)

// style is the parameters of an ANSI colour sequence.
type style string

const (
	plain      style = ""
	bold       style = "1"
	faint      style = "2"
	red        style = "31"
	green      style = "32"
	yellow     style = "33"
	cyan       style = "36"
	boldRed    style = "1;31"
	boldGreen  style = "1;32"
	boldYellow style = "1;33"
)

var roleStyles = map[explain.Role]style{
	explain.Faint:   faint,
	explain.Fault:   boldRed,
	explain.Source:  bold,
	explain.Warning: yellow,
	explain.Command: cyan,
}

func statusStyle(s result.Status) style {
	switch {
	case s.Red():
		return boldRed
	case s == result.Passed:
		return green
	}
	return yellow
}

// span is plain text of one style, within one line.
type span struct {
	style style
	text  string
}

// GitHub obeys a line that starts with "::". It, Azure and TeamCity obey
// "##[", "##vso[" and "##teamcity[" anywhere. GitLab's sections need an ESC,
// which plain text never holds.
var (
	leadingCommand = regexp.MustCompile(`^([\s\pZ]*):(:)`)
	inlineCommand  = regexp.MustCompile(`#(#\w*\[)`)
)

func (c *Console) paint(s span) string {
	text := s.text
	if strings.Contains(text, "##") {
		text = inlineCommand.ReplaceAllString(text, "# $1")
	}
	if !c.opts.Color || s.style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
}

// line is the one way out for text, other than the bar.
func (c *Console) line(spans ...span) {
	var line string
	for _, s := range spans {
		line += c.paint(s)
	}
	c.pending.WriteString(leadingCommand.ReplaceAllString(line, "$1: $2") + "\n")
}

func (c *Console) blank() {
	c.line()
}

// print takes any bytes, and any number of lines.
func (c *Console) print(s style, text string) {
	for line := range strings.Lines(explain.Plain(text)) {
		c.line(span{s, strings.TrimSuffix(line, "\n")})
	}
}

// command prints a shell line. A "[" in it stands in quotes, so there a CI
// command can be broken up without changing what the shell reads.
func (c *Console) command(line string) {
	c.line(span{cyan, inlineCommand.ReplaceAllString(line, "#''$1")})
}

func (c *Console) text(t explain.Text) {
	for _, line := range t {
		if line.Role == explain.Command {
			c.command(line.Text)
		} else {
			c.line(span{roleStyles[line.Role], line.Text})
		}
	}
}

// banner centres title in a line of fill.
func (c *Console) banner(s style, fill, title string) {
	room := max(c.width()-utf8.RuneCountInString(title)-2, 2)
	c.line(span{s, strings.Repeat(fill, room/2) + " " + title + " " + strings.Repeat(fill, room-room/2)})
}

func (c *Console) width() int {
	if c.opts.Width != nil {
		if w := c.opts.Width(); w > 0 {
			return w
		}
	}
	return defaultWidth
}
