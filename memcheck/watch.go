package memcheck

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

// watch is one run of the sanitizer. Forked children write to their parent's
// log, and share its print limit and its summary.
type watch struct {
	sanitizer  *Sanitizer
	options    Options
	statusFile string

	mu      sync.Mutex // guards these from Peek
	offset  int64      // of the first report that has not been handed out
	printed int        // reports before that
}

var _ check.SharedWatch = (*watch)(nil)

func newWatch(s *Sanitizer, scratch string, o Options) *watch {
	o.LogFile = filepath.Join(scratch, "sanitizer.log")
	return &watch{sanitizer: s, options: o, statusFile: filepath.Join(scratch, "status")}
}

// Prepare puts a shell between the sanitizer and the program to record how that
// ended, since the sanitizer's own exit code can hide both a crash and an error.
func (w *watch) Prepare(c isolate.Command) (isolate.Command, error) {
	c.Args = slices.Concat(w.sanitizer.Command(w.options), recordExit(w.statusFile), c.Args)
	return c, nil
}

func (w *watch) Read(e *check.Evidence) {
	report, _ := w.readLog(0)
	unchecked := report.Unchecked()
	e.Attempt.Signs.Put(result.Overflow, report.Unprinted > 0)
	if report.Unprinted > 0 && w.options.PrintLimit > firstLimit {
		unchecked += "; raise --max-reports, or quiet a noisy kernel with action: skip-kernel"
	}
	if exit, ok := recordedExit(w.statusFile); ok {
		e.Exit = exit
	} else {
		unchecked = cmp.Or(unchecked, fmt.Sprintf("the sanitizer ended (%s) before the program did", e.Exit))
	}
	describeFirstAssert(report.Findings, e.Output)
	e.Add(check.Report{Findings: report.Findings, Unchecked: unchecked})
}

func (w *watch) ReadChild(e *check.Evidence) {
	report := w.readMore()
	if w.printed >= w.options.PrintLimit {
		e.Attempt.Signs = e.Attempt.Signs.With(result.Overflow)
		report.Unchecked = "the sanitizer reached its print limit"
	}
	describeFirstAssert(report.Findings, e.Output)
	e.Add(report)
}

func (w *watch) ReadStrays(exited bool) check.Report {
	report := w.readMore()
	if exited { // the summary is of the whole log
		whole, _ := w.readLog(0)
		report.Unchecked = strings.Join(whole.Problems, "; ")
		if w.printed < w.options.PrintLimit { // or else a child has answered for the rest
			report.Unchecked = whole.Unchecked()
		}
	}
	return report
}

func (w *watch) Full() bool { return w.printed > w.options.PrintLimit/2 }

// endOfReport is the empty line that follows each.
var endOfReport = regexp.MustCompile(`(?s)^.*\n========= *\n`)

func (w *watch) Peek() (findings []result.Finding, full bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	log, _ := os.ReadFile(w.options.LogFile) // there is none before the first CUDA call
	report, _ := Read(bytes.NewReader(endOfReport.Find(log[min(w.offset, int64(len(log))):])), w.options.Tool)
	return report.Findings, w.printed+report.Printed >= w.options.PrintLimit
}

// readMore returns the reports that have come since the last call.
func (w *watch) readMore() check.Report {
	w.mu.Lock()
	defer w.mu.Unlock()
	report, end := w.readLog(w.offset)
	w.offset, w.printed = end, w.printed+report.Printed
	return check.Report{Findings: report.Findings, Unchecked: strings.Join(report.Problems, "; ")}
}

// readLog reads the log from an offset, and returns where it ended.
func (w *watch) readLog(offset int64) (Report, int64) {
	f, err := os.Open(w.options.LogFile)
	if err != nil {
		return Report{}, offset // no report at all
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	report, err := Read(io.NewSectionReader(f, offset, size-offset), w.options.Tool)
	if err != nil {
		report.Problems = append(report.Problems, err.Error())
	}
	return report, size
}
