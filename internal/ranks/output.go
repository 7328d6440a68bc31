package ranks

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon-ci/cordon/internal/clip"
)

// A rank prints into a named pipe, which its shim copies to a file. The group holds
// that pipe open too. A launcher may kill a shim the moment that its rank calls
// MPI_Abort, and the rank's last words then wait in the pipe, and are not lost.

const (
	// maxOutput bounds what a rank puts on the disk. A log keeps less than that.
	maxOutput = 64 << 20
	// outputWait is for the last output to be copied, if a stray process holds the pipe open.
	outputWait = 500 * time.Millisecond
	// pipeSize is how much a pipe holds, on a machine with the largest pages.
	pipeSize = 1 << 20
)

// openPipe opens a pipe for reading, whether or not it has a writer yet.
func openPipe(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// makePipe makes a rank's pipe, and returns the group's end of it.
func makePipe(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return openPipe(path)
}

// runInto runs a command with its output going through the pipe, and on to a file.
// How the command ended is no error.
func runInto(output *os.File, pipe string, cmd *exec.Cmd) error {
	r, err := openPipe(pipe)
	if err != nil {
		return err
	}
	defer r.Close()
	w, err := os.OpenFile(pipe, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = w, w
	err = cmd.Start()
	if w.Close(); err != nil {
		return err
	}
	copied := make(chan error)
	go func() {
		splice(output, r, maxOutput/2)
		clipped := clip.NewWriter(output, maxOutput/2)
		_, err := io.Copy(clipped, r)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = nil
		}
		if err != nil {
			_ = cmd.Process.Kill() // or it would block on a pipe that nobody reads
		}
		copied <- errors.Join(err, clipped.Flush())
	}()
	_ = cmd.Wait() // its ProcessState tells the same
	_ = r.SetReadDeadline(time.Now().Add(outputWait))
	return <-copied
}

// splice moves up to limit bytes from a pipe to a file, so that at every moment
// each is in one or the other. It leaves any error for a plain copy to meet.
func splice(file, pipe *os.File, limit int) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) (done bool) {
		for limit > 0 {
			n, err := unix.Splice(int(fd), nil, int(file.Fd()), nil, limit, unix.SPLICE_F_NONBLOCK)
			if n <= 0 {
				return !errors.Is(err, unix.EAGAIN)
			}
			limit -= int(n)
		}
		return true
	})
}

// CopyOutput passes on what a rank has printed since the last call.
func (g *Group) CopyOutput(w io.Writer, rank int) {
	f, err := os.Open(g.folder.file(rank, outputFile))
	if err != nil {
		return // it has not started
	}
	defer f.Close()
	m := &g.members[rank]
	n, _ := io.Copy(w, io.NewSectionReader(f, m.copied, 2*maxOutput)) // the next call takes the rest
	_, _ = w.Write(m.lastWords)
	m.copied, m.lastWords = m.copied+n, nil
}

// drain closes the member's pipe, and keeps what no shim has taken from it.
func (m *member) drain() {
	_ = m.pipe.SetReadDeadline(time.Now().Add(outputWait))
	m.lastWords, _ = io.ReadAll(io.LimitReader(m.pipe, pipeSize))
	m.pipe.Close()
}
