package memcheck

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// defaultPrintLimit is where the sanitizer stops, of which XML shows no sign.
const defaultPrintLimit = 100

func (e element) frame() result.Frame {
	return finding.Tidy(result.Frame{Func: e.value("func"), File: e.value("path"), Line: int(number(e.value("line"))), Module: e.value("module")})
}

func (e element) stack() []result.Frame {
	var stack []result.Frame
	for _, c := range e.Children {
		if c.XMLName.Local == "frame" {
			stack = append(stack, c.frame())
		}
	}
	return stack
}

// xmlSource feeds the decoder from the log. As an io.ByteReader it is not read
// ahead, so the text after a document is left for the parser.
type xmlSource struct {
	lines *lines
	spent int // on this record
}

func (s *xmlSource) ReadByte() (byte, error) {
	if s.spent++; s.spent > maxRecord {
		return 0, fmt.Errorf("a record is larger than the limit of %d MiB", maxRecord>>20)
	}
	for len(s.lines.text) == 0 {
		if !s.lines.next() {
			return 0, io.EOF
		}
	}
	c := s.lines.text[0]
	s.lines.text = s.lines.text[1:]
	return c, nil
}

func (s *xmlSource) Read(p []byte) (n int, err error) {
	for ; n < len(p); n++ {
		if p[n], err = s.ReadByte(); err != nil {
			break
		}
	}
	return n, err
}

// findXML moves to the start of a document, if the rest of the line has one.
func (l *lines) findXML() bool {
	start := bytes.Index(l.text, []byte("<"+xmlRoot))
	if start >= 0 {
		l.text = l.text[start:]
	}
	return start >= 0
}

// xmlDocument reads the document that findXML found.
func (p *parser) xmlDocument() {
	p.endRecord()
	p.beginRun()
	source := &xmlSource{lines: p.lines}
	records := 0
	err := eachRecord(xml.NewDecoder(source), func(e element, _ string) {
		records++
		p.stream.record = xmlRecord(e)
		p.stream.record.bytes, source.spent = source.spent, 0
		if p.stream.record.Kind == "" {
			what := strings.TrimSpace(e.value("kind") + " " + e.child("what").value("text"))
			p.problem("a sanitizer record of a shape that cordon doesn't know: %q", clip.String(what, maxQuoted))
		}
		p.endRecord()
	})
	if err != nil {
		p.problem("the sanitizer's XML is cut short or malformed: %s", clip.String(err.Error(), maxQuoted))
		return
	}
	if records == defaultPrintLimit {
		p.problem("the XML has exactly %d records, the default print limit, so it is presumed cut short; save it again with --print-limit 0", records)
	}
	p.summary(int64(records))
}

// xmlRecord returns what the text report would have given.
func xmlRecord(e element) *record {
	what := e.child("what")
	r := newRecord(cmp.Or(what.value("text"), what.value("exception")))
	r.scopeless = true
	r.Size = cmp.Or(r.Size, number(what.value("size")), number(what.value("accessSize")))
	r.Warning = r.Warning || warning.MatchString(e.value("level"))
	if detail := what.value("type"); r.Kind == "barrier" && detail != "" {
		r.Summary += " detected. " + detail + "."
	}
	if who := e.child("who"); len(who.Children) > 0 {
		index := func(e element) string { return e.value("x") + "," + e.value("y") + "," + e.value("z") }
		r.details = append(r.details, fmt.Sprintf("by thread (%s) in block (%s)", index(who.child("threadIdx")), index(who.child("blockIdx"))))
	}
	if address := what.value("address"); address != "" {
		r.details = append(r.details, "Address "+address)
	}
	for _, side := range what.Children {
		if direction := cmp.Or(side.value("direction"), side.value("access")); direction != "" {
			r.Race = append(r.Race, result.Access{Direction: strings.ToLower(direction), Frame: side.child("where").frame()})
		}
	}
	if where := e.child("where"); len(where.Children) > 0 {
		r.Device = []result.Frame{where.frame()}
	}
	r.Device = append(r.Device, e.child("deviceStack").stack()...)
	r.Host = e.child("hostStack").stack()
	return r
}
