// Package atomicfile writes files that a reader sees whole or not at all.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Write gives path the content that write produces, making its folder if need
// be. On an error, what was at path is still there. A device, a pipe or this
// program's own output, such as /dev/stdout, is written directly.
func Write(path string, write func(io.Writer) error) error {
	f, final, err := open(path)
	if err == nil {
		w := bufio.NewWriter(f)
		err = errors.Join(write(w), w.Flush(), f.Close())
	}
	if final != "" {
		if err == nil {
			err = os.Rename(f.Name(), final)
		}
		os.Remove(f.Name())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// Check finds out whether Write could write path, and leaves what is there.
func Check(path string) error {
	if IsStream(path) {
		return nil // opening a pipe would end its reader
	}
	f, _, err := open(path)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// IsStream reports whether path is one that Write writes directly.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (ownOutput(info) != nil || !info.IsDir() && !info.Mode().IsRegular())
}

// Replaces reports whether there is a file at path that Write would replace.
func Replaces(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && ownOutput(info) == nil
}

// open returns the file to write, and the name to give it afterwards, if any.
func open(path string) (f *os.File, final string, err error) {
	old, err := os.Stat(path)
	switch {
	case err != nil:
	case ownOutput(old) != nil:
		fd, err := unix.FcntlInt(ownOutput(old).Fd(), unix.F_DUPFD_CLOEXEC, 0)
		return os.NewFile(uintptr(fd), path), "", err
	case !old.Mode().IsRegular():
		f, err = os.OpenFile(path, os.O_WRONLY, 0)
		return f, "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return nil, "", fmt.Errorf("it is a link to %s, which is not there; name that file, or delete the link", target)
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, "", err
	}
	f, err = os.OpenFile(filepath.Join(dir, ".cordon-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, "", err
	}
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return f, path, nil
}

// ownOutput returns standard output or error, if it is this file. To replace
// the log that it is redirected to would lose all else that is written there.
func ownOutput(file os.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, file) {
			return stream
		}
	}
	return nil
}
