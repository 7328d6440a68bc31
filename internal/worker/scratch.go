package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// tmpName is the TMPDIR within a scratch folder.
const tmpName = "tmp"

// newScratch makes a folder for one process's records, with a TMPDIR in it.
func (x *Executor) newScratch() (string, error) {
	dir, err := os.MkdirTemp(x.Scratch, "")
	if err == nil {
		err = os.Mkdir(filepath.Join(dir, tmpName), 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("make a test's temporary folder: %w", err)
	}
	return dir, nil
}

// emptyScratch returns a scratch folder with nothing of the last job in it.
// Making and deleting folders costs as much as running a small test, so one that
// is easily emptied serves again.
func (s *Slot) emptyScratch() (dir string, err error) {
	if s.scratch == "" || !reset(s.scratch) {
		RemoveAll(s.scratch)
		s.scratch, err = s.executor.newScratch()
	}
	return s.scratch, err
}

func reset(scratch string) bool {
	tmp := filepath.Join(scratch, tmpName)
	if info, err := os.Lstat(tmp); err != nil || info.Mode() != fs.ModeDir|0o700 {
		return false
	}
	if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
		return false
	}
	records, err := os.ReadDir(scratch)
	for _, r := range records {
		if r.Name() != tmpName && os.RemoveAll(filepath.Join(scratch, r.Name())) != nil {
			return false
		}
	}
	return err == nil
}

// checkRoom returns an error if the folder's disk is full, so that a test had
// nowhere to leave its record.
func checkRoom(scratch string) error {
	const room = 256 << 10 // more than the files that a framework deletes as it exits
	err := os.WriteFile(filepath.Join(scratch, "room"), make([]byte, room), 0o600)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("keep a test's record: %w; free some space, or set TMPDIR", err)
	}
	return nil
}

// RemoveAll deletes a folder in which a test may have taken permissions away.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	os.RemoveAll(dir)
}
