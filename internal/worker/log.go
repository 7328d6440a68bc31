package worker

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/suites"
)

// maxLog is how much of a process's output is kept: some 200,000 lines.
const maxLog = 16 << 20

// shortLog is the size up to which a log is not read back from the disk.
const shortLog = 64 << 10

// outputLog is a process's output on disk. The file is made when there is something
// to put in it.
type outputLog struct {
	path    string
	file    *os.File
	clipped *clip.Writer
	echo    io.Writer
	size    int64
	recent  []byte // the output so far, or at least the last shortLog bytes of it
}

func newOutputLog(path string, echo io.Writer) *outputLog {
	l := &outputLog{path: path, echo: echo}
	l.clipped = clip.NewWriter(writerFunc(l.store), maxLog)
	return l
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *outputLog) Write(p []byte) (int, error) {
	if l.echo != nil {
		_, _ = l.echo.Write(p) // a closed terminal must not cost the log
	}
	l.size += int64(len(p))
	if l.recent = append(l.recent, p...); len(l.recent) > 4*shortLog {
		l.recent = append(l.recent[:0], l.recent[len(l.recent)-shortLog:]...)
	}
	return l.clipped.Write(p)
}

func (l *outputLog) store(p []byte) (n int, err error) {
	if l.file == nil {
		if l.file, err = os.Create(l.path); err != nil {
			return 0, err
		}
	}
	return l.file.Write(p)
}

// close finishes the file and puts what it holds in r.
func (l *outputLog) close(r *suites.ProcessResult) error {
	err := l.clipped.Flush()
	output := l.recent
	if l.file != nil {
		if err = errors.Join(err, l.file.Close()); err == nil && l.size > shortLog {
			output, err = os.ReadFile(l.path)
		}
	}
	if err != nil {
		return fmt.Errorf("keep a test's output: %w", err)
	}
	r.Output, r.Cut = string(output), l.size > maxLog
	return nil
}

// keptLog returns the name of a process's log, or "" if it printed nothing.
func keptLog(name string, r suites.ProcessResult) string {
	if r.Output == "" {
		return ""
	}
	return name
}
