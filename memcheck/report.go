package memcheck

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

const (
	// maxProblems is as many as anyone reads; one is enough to keep a test from passing.
	maxProblems = 10
	// maxQuoted is two terminal lines of someone else's text in a message.
	maxQuoted = 240
)

// Report is what a log says. One log may hold the output of several runs of the sanitizer,
// one after another or, with a tag before each line, at once.
type Report struct {
	Findings  []result.Finding // one for each bug, in the order of their first reports
	Printed   int              // reports read
	Unprinted int              // reports beyond the print limit
	Crashed   bool             // the target was ended by a signal
	Problems  []string         // reasons to doubt that everything was checked, or understood

	present  bool // the log holds anything of the sanitizer's
	complete bool // there was a run, and every run that began reached its summary
	noCUDA   bool // the target ended before its first CUDA call, which the sanitizer was told to allow
}

// Unchecked returns why the report can't clear a test, or "" if it can. It
// leaves findings, and whether the target ran well, to the caller.
func (r Report) Unchecked() string {
	switch {
	case len(r.Problems) > 0:
		return strings.Join(r.Problems, "; ")
	case r.Unprinted > 0:
		return fmt.Sprintf("%d reports were beyond the sanitizer's print limit, and any of them may be another bug", r.Unprinted)
	case r.complete || r.noCUDA:
		return ""
	case r.Printed > 0:
		return "the sanitizer's report is cut short: it has no summary"
	default:
		return "there is no sanitizer report, or it is cut short before its summary"
	}
}

// Read reads the sanitizer's text or XML, alone or among other output, in
// bounded memory. If tool is empty, each finding's is inferred from its kind.
// What is wrong with the log is in the Report; an error is one of reading, or
// says that tool is none of the sanitizer's.
func Read(r io.Reader, tool string) (Report, error) {
	if tool != "" && !slices.Contains(tools.Names(), tool) {
		return Report{}, yamlfile.Unknown("sanitizer tool", tool, tools.Names())
	}
	p := &parser{lines: newLines(r), tool: tool, byTag: map[string]*stream{}}
	for p.lines.next() {
		if prefix, text, ok := sanitizerText(p.lines.text); ok {
			p.stream = p.streamOf(prefix, isBanner(string(bytes.TrimSpace(text))))
			p.textLine(text)
			continue
		}
		if a, prefix := parseAssertion(p.lines.text); a != nil {
			p.streamOf(prefix, false).addAssertion(a)
		}
		for p.lines.findXML() {
			p.stream = p.streamOf(nil, true)
			p.xmlDocument()
		}
	}
	for _, p.stream = range p.streams {
		p.endRecord()
		p.stream.release()
	}
	p.report.Findings = p.findings.Findings()
	if p.findings.Full {
		p.problem("there are more distinct findings than cordon keeps (%d, or %d MiB); fix or skip the noisiest", finding.MaxFindings, finding.MaxBytes>>20)
	}
	p.reconcile()
	return p.report, p.lines.err
}

// parser is the state of one Read.
type parser struct {
	lines    *lines
	tool     string // that ran, if known
	findings finding.Folder
	report   Report
	frames   frameCache

	stream  *stream // of the line being read
	streams []*stream
	byTag   map[string]*stream

	running   int  // runs that began and have not ended
	summaries int  // runs that ended with a summary
	idle      int  // runs that ended with no CUDA call
	loose     bool // reports were read since the last summary, outside any run
	cut       bool // a run is known to have lost its end

	claimed  int // reports that the summaries count, printed or not
	optional int // reports read that a summary may or may not count
}

func (p *parser) problem(format string, args ...any) {
	msg := fmt.Sprintf(format, args...)
	if len(p.report.Problems) < maxProblems && !slices.Contains(p.report.Problems, msg) {
		p.report.Problems = append(p.report.Problems, msg)
	}
}

func (p *parser) beginRun() {
	p.running++
	p.stream.running++
	p.cut = p.cut || p.loose
	p.stream.forget()
}

func (p *parser) endRun() {
	p.running, p.loose = max(0, p.running-1), false
	p.stream.running = max(0, p.stream.running-1)
	p.stream.forget()
}

// endRecord folds in the report being read, if there is one.
func (p *parser) endRecord() {
	r := p.stream.record
	p.stream.record = nil
	if r == nil || r.Kind == "" {
		return
	}
	p.report.Printed++
	p.loose = p.running == 0
	if r.Warning && r.Kind != kindRace {
		p.optional++
	}
	p.stream.add(r)
}

// reconcile holds what was read against the sanitizer's own count, which
// shows up a report that was lost or misread.
func (p *parser) reconcile() {
	r := &p.report
	r.complete = p.summaries+p.idle > 0 && p.running == 0 && !p.loose && !p.cut
	r.present = p.running+p.summaries+p.idle+r.Printed+len(r.Problems) > 0
	r.noCUDA = r.complete && p.summaries == 0
	printed := p.claimed - r.Unprinted
	if r.complete && len(r.Problems) == 0 && (printed > r.Printed || printed < r.Printed-p.optional) {
		p.problem("the sanitizer's summary counts %d printed reports, but the log holds %d", printed, r.Printed)
	}
}
