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
	short   []byte // the output so far, while there is little of it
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
	if l.size += int64(len(p)); l.size <= shortLog {
		l.short = append(l.short, p...)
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

// close finishes the file and returns what it holds.
func (l *outputLog) close() (suites.ProcessResult, error) {
	err := l.clipped.Flush()
	output := l.short
	if l.file != nil {
		if err = errors.Join(err, l.file.Close()); err == nil && l.size > shortLog {
			output, err = os.ReadFile(l.path)
		}
	}
	if err != nil {
		return suites.ProcessResult{}, fmt.Errorf("keep a test's output: %w", err)
	}
	return suites.ProcessResult{Output: string(output), Cut: l.size > maxLog}, nil
}
