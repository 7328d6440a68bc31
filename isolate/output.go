package isolate

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// output copies the pipe that all of a keeper's processes write to. Nobody
// waits for its end, so a stray holder of the pipe blocks nothing; and unlike
// a file, it lets the writer bound what reaches the disk.
type output struct {
	pipe *os.File
	raw  syscall.RawConn

	mu  sync.Mutex
	w   io.Writer
	buf [64 << 10]byte
}

// After a small read the reader rests, so that a program that flushes every
// line doesn't wake it for each. The pipe holds what 100 MB/s brings meanwhile.
const (
	smallRead = 4 << 10
	rest      = 5 * time.Millisecond
	pipeSize  = 512 << 10
)

func newOutput(pipe *os.File) *output {
	raw, _ := pipe.SyscallConn() // fails only for a nil file
	o := &output{pipe: pipe, raw: raw, w: io.Discard}
	_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize) })
	go func() {
		for {
			n := 0
			err := raw.Read(func(fd uintptr) bool {
				o.mu.Lock()
				defer o.mu.Unlock()
				n = o.copy(fd)
				return n >= 0
			})
			if n == 0 || err != nil {
				return
			}
			if n < smallRead {
				time.Sleep(rest)
			}
		}
	}()
	return o
}

// copy passes on one read's worth. It returns 0 at the pipe's end, and less if
// there is nothing to read yet.
func (o *output) copy(fd uintptr) int {
	n, _ := unix.Read(int(fd), o.buf[:])
	if n > 0 {
		_, _ = o.w.Write(o.buf[:n]) // a failing writer must not block the child
	}
	return n
}

func (o *output) redirect(w io.Writer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.raw.Control(func(fd uintptr) {
		// Only what is there now: a writer that is still alive could go on forever.
		pending, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		for n := 1; pending > 0 && n > 0; pending -= n {
			n = o.copy(fd)
		}
	})
	o.w = w
}

func (o *output) close() {
	o.redirect(io.Discard)
	o.pipe.Close()
}
