package boost

import (
	"encoding/xml"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// log is what Boost.Test's XML log says of each suite and case, by path.
type log map[string]logged

type logged struct {
	started  bool
	crashed  bool   // Boost.Test caught a signal in it
	skipped  string // the reason
	errors   []string
	duration time.Duration
}

// entry is an element of the log that is not a suite or a case.
type entry struct {
	File       string   `xml:"file,attr"`
	Line       int      `xml:"line,attr"`
	Text       string   `xml:",chardata"`
	Context    []string `xml:"Context>Frame"`
	Checkpoint *entry   `xml:"LastCheckpoint"`
}

// readLog returns as much as there is of a log.
func readLog(file string) log {
	data, _ := framework.ReadBounded("Boost.Test's log", file, framework.MaxRecord)
	l, decoder := log{}, framework.DecodeXML(data)
	var open []string // the paths of the units that have begun and not ended
	for {
		token, err := decoder.Token()
		if err != nil {
			return l
		}
		path := ""
		if len(open) > 0 {
			path = open[len(open)-1]
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !isUnit(token.Name) {
				l.note(path, decoder, token)
				continue
			}
			if len(open) > 0 { // or else it is the master suite
				path = join(path, attribute(token, "name"))
			}
			open = append(open, path)
			l[path] = logged{started: attribute(token, "skipped") == "", skipped: attribute(token, "reason")}
		case xml.EndElement:
			if isUnit(token.Name) {
				open = open[:len(open)-1]
			}
		}
	}
}

func isUnit(name xml.Name) bool { return name.Local == "TestSuite" || name.Local == "TestCase" }

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}

// caughtSignal matches how Boost.Test's handler describes the signals that end a process.
var caughtSignal = regexp.MustCompile(`^(memory access violation|signal: )`)

// note adds an element to what is known of the unit that it is in.
func (l log) note(path string, decoder *xml.Decoder, start xml.StartElement) {
	unit := l[path]
	switch start.Name.Local {
	case "TestingTime":
		var microseconds int64
		if decoder.DecodeElement(&microseconds, &start) == nil {
			unit.duration = time.Duration(microseconds) * time.Microsecond
		}
	case "Error", "FatalError", "Exception":
		var e entry
		if decoder.DecodeElement(&e, &start) == nil {
			unit.errors = append(unit.errors, e.String())
			unit.crashed = unit.crashed || start.Name.Local == "Exception" && caughtSignal.MatchString(e.Text)
		}
	}
	l[path] = unit
}

// String describes an entry so that its first line says both where and what.
func (e entry) String() string {
	text := strings.TrimSpace(e.Text)
	if e.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", filepath.Base(e.File), e.Line, text)
	}
	for _, frame := range e.Context {
		text += "\n  " + strings.TrimSpace(frame)
	}
	if c := e.Checkpoint; c != nil {
		text += fmt.Sprintf("\n  after %s:%d", filepath.Base(c.File), c.Line)
	}
	return text
}

// errorsAround returns the errors outside a case, such as those of its suite's
// fixture, each with the unit that it was in.
func (l log) errorsAround(path string) (errors []string) {
	for _, other := range slices.Sorted(maps.Keys(l)) {
		for _, text := range l[other].errors {
			switch other {
			case path:
			case "":
				errors = append(errors, "in a global fixture: "+text)
			default:
				errors = append(errors, "in "+other+": "+text)
			}
		}
	}
	return errors
}
