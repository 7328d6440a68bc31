package check

import (
	"cmp"
	"io"
	"slices"
	"sync"
)

// ReadLog has every checker read the same saved output, in one pass. The tool
// that wrote it is empty if it is not known. A checker that finds nothing of
// its own there has no say, unless none finds anything.
func (t Table) ReadLog(log io.Reader, tool string) (Report, error) {
	readers := slices.DeleteFunc(slices.Clone(t), func(c Checker) bool { return c.ReadLog == nil })
	reports, errs := make([]Report, len(readers)), make([]error, len(readers))
	var pipes []*io.PipeWriter
	var writers []io.Writer
	var wg sync.WaitGroup
	for i, c := range readers {
		r, w := io.Pipe()
		pipes, writers = append(pipes, w), append(writers, w)
		own := ""
		if c.has(tool) {
			own = tool
		}
		wg.Go(func() {
			reports[i], errs[i] = c.ReadLog(r, own)
			_, _ = io.Copy(io.Discard, r) // or the other checkers would wait for this one
		})
	}
	_, err := io.Copy(io.MultiWriter(writers...), log)
	for _, w := range pipes {
		w.Close()
	}
	wg.Wait()

	all := Report{Absent: !slices.ContainsFunc(reports, func(r Report) bool { return !r.Absent })}
	for _, r := range reports {
		if !r.Absent || all.Absent {
			all.Findings, all.Unchecked = append(all.Findings, r.Findings...), joinReasons(all.Unchecked, r.Unchecked)
		}
	}
	return all, cmp.Or(err, cmp.Or(errs...))
}
