package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/suites"
)

// maxLog is how much of a process's output is kept: some 200,000 lines.
const maxLog = 16 << 20

// shortLog is how much of a running process's latest output is at hand.
const shortLog = 64 << 10

// outputLog is a process's output. Its test is judged by the real text, which is only
// in memory: the file and the echo have their secrets masked. The file is made when
// there is something to put in it.
type outputLog struct {
	size   int64
	recent []byte // the output so far, or at least the last shortLog bytes of it
	text   strings.Builder
	toText *clip.Writer

	masked *secret.Writer // to the echo and the file
	toFile *clip.Writer
	path   string
	file   *os.File
}

func (x *Executor) newOutputLog(name string, echo io.Writer) *outputLog {
	l := &outputLog{path: filepath.Join(x.Logs, name)}
	l.toText, l.toFile = clip.NewWriter(&l.text, maxLog), clip.NewWriter(writerFunc(l.store), maxLog)
	l.masked = x.Config.Secrets.NewWriter(writerFunc(func(p []byte) (int, error) {
		if echo != nil {
			_, _ = echo.Write(p) // a closed terminal must not cost the log
		}
		return l.toFile.Write(p)
	}))
	return l
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (l *outputLog) Write(p []byte) (int, error) {
	l.size += int64(len(p))
	if l.recent = append(l.recent, p...); len(l.recent) > 4*shortLog {
		l.recent = append(l.recent[:0], l.recent[len(l.recent)-shortLog:]...)
	}
	return io.MultiWriter(l.toText, l.masked).Write(p)
}

func (l *outputLog) store(p []byte) (n int, err error) {
	if l.file == nil {
		if l.file, err = os.Create(l.path); err != nil {
			return 0, err
		}
	}
	return l.file.Write(p)
}

// close finishes the file, and puts the output in r.
func (l *outputLog) close(r *suites.ProcessResult) error {
	err := errors.Join(l.toText.Flush(), l.masked.Flush(), l.toFile.Flush())
	if l.file != nil {
		err = errors.Join(err, l.file.Close())
	}
	if err != nil {
		return fmt.Errorf("keep a test's output: %w", err)
	}
	r.Output, r.Cut = l.text.String(), l.size > maxLog
	return nil
}

// keptLog returns the name of a process's log, or "" if it printed nothing.
func keptLog(name string, r suites.ProcessResult) string {
	if r.Output == "" {
		return ""
	}
	return name
}
