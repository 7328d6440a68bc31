package host

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
)

// maxLine holds a frame with a long template's name. A longer line is read in pieces.
const maxLine = 64 << 10

// The lines that start a report. Anything may come before them: a launcher's
// tag, a timestamp, or what the program has printed with no newline.
var (
	errorLine     = regexp.MustCompile(`(?:==\d+==ERROR|WARNING|ERROR): (Address|Leak|Thread|UndefinedBehavior)Sanitizer: (.*?)(?: \(pid=\d+\))?$`)
	leakLine      = regexp.MustCompile(`(Direct|Indirect) leak of \d+ byte\(s\) in \d+ object\(s\)`)
	undefinedLine = regexp.MustCompile(`(?:(^/[^:]+|[^\s:]+):(\d+)(?::\d+)?|<unknown>|\(\S+\+0x[0-9a-f]+\)): runtime error: (.+)`)
)

var (
	toolNamed  = map[string]string{"Address": asan, "Leak": lsan, "Thread": tsan, "UndefinedBehavior": ubsan}
	colour     = regexp.MustCompile(`\x1b\[[\d;]*m`)
	processTag = regexp.MustCompile(`^==\d+==`)
)

// mayHaveReports is the whole cost of this checker to a program without a sanitizer.
func mayHaveReports(text string) bool {
	return strings.Contains(text, "Sanitizer: ") || strings.Contains(text, "runtime error: ")
}

// reader finds the reports in any text.
type reader struct {
	// killed is set if cordon may have cut the last report short, and will run its
	// test again. Half a report would pass for a bug that no test has alone.
	killed bool

	findings finding.Folder
	report   *report // the one that is being read, or nil
	prefix   string  // what came before its first line, and may come before each
	leaks    bool    // LSan has begun its list
	// last is the finding of a report from UBSan that no other text has followed,
	// so that the report may have ended the process.
	last *result.Finding
}

func read(log io.Reader) (check.Report, error) {
	var r reader
	err := r.read(log)
	return r.result(), err
}

func (r *reader) read(log io.Reader) error {
	defer r.endLog()
	for lines := bufio.NewReaderSize(log, maxLine); ; {
		line, _, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if text := string(line); r.report != nil || r.last != nil || r.leaks || mayHaveReports(text) {
			r.line(strings.TrimRight(colour.ReplaceAllString(text, ""), " \r"))
		}
	}
}

func (r *reader) result() check.Report {
	report := check.Report{Findings: r.findings.Findings()}
	if report.Absent = report.Findings == nil; r.findings.Full {
		report.Unchecked = "the host sanitizers made more reports than cordon reads"
	}
	return report
}

func (r *reader) line(line string) {
	if strings.Contains(line, "SUMMARY: ") {
		r.leaks = false
		r.end()
		return
	}
	if r.start(line) || !r.extend(line) && strings.TrimPrefix(line, r.prefix) != "" {
		r.last = nil
	}
}

// extend adds a line to the report that is being read, or else ends that report.
func (r *reader) extend(line string) bool {
	if r.report == nil {
		return false
	}
	if f, first, ok := parseFrame(line); ok {
		r.report.addFrame(f, first)
		return true
	}
	line = strings.TrimPrefix(line, r.prefix)
	text := processTag.ReplaceAllString(strings.TrimSpace(line), "")
	if !r.report.takes(line) || text != "" && !r.report.addText(text) {
		r.end()
	}
	return r.report != nil
}

// start begins a new report if the line is the first of one.
func (r *reader) start(line string) bool {
	if m := errorLine.FindStringSubmatch(line); m != nil {
		r.end()
		tool, words := toolNamed[m[1]], m[2]
		if r.leaks = words == "detected memory leaks"; r.leaks {
			return true
		}
		kind, other := kindOf(errorKinds, words), otherMemoryError
		if tool == tsan {
			other = otherThreadError
		}
		warning := strings.HasPrefix(m[0], "WARNING") // which the program outlives
		if warning && tool != tsan {
			return true // about the sanitizer itself
		}
		r.prefix = strings.TrimSpace(strings.TrimSuffix(line, m[0]))
		r.report = newReport(result.Finding{Tool: tool, Kind: cmp.Or(kind, other), Summary: m[1] + "Sanitizer: " + words, SetsExit: warning})
		return true
	}
	if m := leakLine.FindStringSubmatch(line); m != nil && r.leaks {
		r.end()
		kind := kindLeak
		if m[1] == "Indirect" {
			kind = kindIndirectLeak
		}
		r.report = newReport(result.Finding{Tool: lsan, Kind: kind, Summary: m[0], Warning: true, SetsExit: true})
		return true
	}
	if m := undefinedLine.FindStringSubmatch(line); m != nil {
		r.end()
		r.report = newReport(result.Finding{Tool: ubsan, Kind: kindOf(undefinedKinds, m[3]), Summary: m[3], Warning: true, Outlived: true})
		r.prefix = strings.TrimSpace(strings.TrimSuffix(line, m[0]))
		if m[1] != "" {
			r.report.File = path.Clean(m[1])
			r.report.Line, _ = strconv.Atoi(m[2])
		}
		return true
	}
	return false
}

func (r *reader) end() {
	if r.report == nil {
		return
	}
	if f := r.report.finding(); f != nil {
		if f = r.findings.Add(f, r.report.bytes); r.report.Tool == ubsan {
			r.last = f
		}
	}
	r.report = nil
}

// endLog takes in the end of one process's text.
func (r *reader) endLog() {
	if r.killed {
		r.report = nil
	}
	if r.end(); r.last != nil {
		r.last.Outlived, r.last = false, nil
	}
}
