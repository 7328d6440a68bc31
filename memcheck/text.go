package memcheck

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// indent sets a report's later lines off from its first.
var indent = []byte("   ")

var (
	errorSummary = regexp.MustCompile(`^ERROR SUMMARY: ([\d,]+) errors?$`)
	raceSummary  = regexp.MustCompile(`^RACECHECK SUMMARY: ([\d,]+) hazards? displayed \(([\d,]+) errors?, ([\d,]+) warnings?\)$`)
	notPrinted   = regexp.MustCompile(`([\d,]+) errors? (?:were|was) not printed`)
	harmless     = regexp.MustCompile(`^(?:LEAK SUMMARY: |Target application returned an error|No CUDA-MEMCHECK results found|This tool is deprecated|Please use the compute-sanitizer tool)`)
	trouble      = regexp.MustCompile(`(?i)^(?:error|warning|fatal|internal)\b|were skipped|not supported`)
	raceSide     = regexp.MustCompile(`(Read|Write) (?:access|Thread \(.*?\)(?: \(block rank \d+\))?) at (.*?)(?: \[[\d,]+ hazards?\])?$`)
)

// isBanner reports whether a line is the first of a run.
func isBanner(line string) bool { return line == "COMPUTE-SANITIZER" || line == "CUDA-MEMCHECK" }

// textLine takes one line of the sanitizer's, less its marker.
func (p *parser) textLine(text []byte) {
	if p.lines.partial {
		p.problem("a line of the sanitizer's report is longer than the limit of %d MiB", maxLine>>20)
	}
	line := bytes.TrimLeft(text, " ")
	switch {
	case len(line) == 0:
		p.stream.open = false
	case !bytes.HasPrefix(text, indent):
		if p.stream.open && p.stream.running > 1 {
			p.problem("the reports of several processes are mixed line by line; have the launcher tag each line, or give each process its own --log-file")
		}
		p.endRecord()
		p.firstLine(string(line))
		p.stream.open = p.stream.record.Kind != ""
	case p.stream.record == nil:
		p.problem("the log begins in the middle of a sanitizer report")
	case p.stream.record.bytes > maxRecord:
		p.problem("a sanitizer report is larger than the limit of %d MiB", maxRecord>>20)
	default:
		p.stream.record.bytes += len(line) + frameOverhead
		p.laterLine(line)
	}
}

func (p *parser) firstLine(line string) {
	p.stream.record = newRecord(line)
	switch p.stream.record.Kind {
	case "":
		p.notice(line)
	case kindRace:
		p.raceSide(line)
	}
}

// notice takes a line that is about the run rather than about a bug.
func (p *parser) notice(line string) {
	if m := errorSummary.FindStringSubmatch(line); m != nil {
		p.summary(number(m[1]))
		return
	}
	if m := raceSummary.FindStringSubmatch(line); m != nil {
		displayed := number(m[1])
		all := max(displayed, number(m[2])+number(m[3]))
		p.report.Unprinted += int(all - displayed)
		p.summary(all)
		p.stream.raceCounted = true
		return
	}
	if m := notPrinted.FindStringSubmatch(line); m != nil {
		if !p.stream.raceCounted || p.report.Unprinted == 0 {
			p.report.Unprinted += int(number(m[1]))
		}
		return
	}
	switch {
	case isBanner(line):
		p.beginRun()
	case strings.HasPrefix(line, "Target application terminated before first instrumented"):
		p.idle++
		p.endRun()
	case line == "Error: process didn't terminate successfully":
		p.report.Crashed = true
	case harmless.MatchString(line):
	case len(p.report.Problems) == maxProblems:
	case trouble.MatchString(line):
		p.problem("the sanitizer could not check everything: %q", clip.String(line, maxQuoted))
	default:
		p.problem("a sanitizer report of a shape that cordon doesn't know: %q", clip.String(line, maxQuoted))
	}
}

func (p *parser) summary(reports int64) {
	p.summaries++
	p.claimed += int(reports)
	p.stream.raceCounted = false
	p.endRun()
}

func (p *parser) laterLine(line []byte) {
	r := p.stream.record
	cut := func(prefix string) bool {
		rest, ok := bytes.CutPrefix(line, []byte(prefix))
		if ok {
			line = bytes.TrimLeft(rest, " ")
		}
		return ok
	}
	switch {
	case cut("Saved host backtrace"):
		r.backtraces++
	case r.backtraces > 1:
		// The first is that of the fault; the rest tell the allocation's history.
	case cut("Host Frame:"):
		r.Host = append(r.Host, p.frames.parse(line))
	case len(r.Host) > 0 && cut("in "):
		last := &r.Host[len(r.Host)-1]
		last.Module = string(line)
		last.System = last.System || finding.Tidy(result.Frame{Module: last.Module}).System
	case cut("Device Frame:"), len(r.Device) == 0 && cut("at "):
		r.Device = append(r.Device, p.frames.parse(line))
	default:
		detail := string(line)
		r.details = append(r.details, detail)
		if r.Kind == kindRace {
			p.raceSide(detail)
		} else if r.Kind == kindUninitializedCopy && strings.HasPrefix(detail, "Invalid") {
			r.Kind = kindInvalidCopy
		}
	}
}

func (p *parser) raceSide(line string) {
	if m := raceSide.FindStringSubmatch(line); m != nil {
		side := result.Access{Direction: strings.ToLower(m[1]), Frame: p.frames.parse([]byte(m[2]))}
		p.stream.record.Race = append(p.stream.record.Race, side)
	}
}
