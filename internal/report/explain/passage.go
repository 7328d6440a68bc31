package explain

import "strings"

// Role is what a line is for, and so how it should look.
type Role int

// The roles.
const (
	Normal Role = iota
	Faint
	Fault
	Source
	Warning
	Command // a shell line to paste
)

// Line is one line of plain text.
type Line struct {
	Role Role
	Text string
}

// Text is a passage of a report.
type Text []Line

func (t *Text) add(role Role, indent, s string) {
	for line := range strings.Lines(Readable(s)) {
		*t = append(*t, Line{role, indent + strings.TrimSuffix(line, "\n")})
	}
}

// paragraph appends more, after a blank line.
func (t *Text) paragraph(more Text) {
	if len(*t) > 0 && len(more) > 0 {
		*t = append(*t, Line{})
	}
	*t = append(*t, more...)
}

func passage(role Role, s string) (t Text) {
	t.add(role, "", s)
	return t
}

func (t Text) String() string {
	lines := make([]string, len(t))
	for i, line := range t {
		lines[i] = line.Text
	}
	return strings.Join(lines, "\n")
}
