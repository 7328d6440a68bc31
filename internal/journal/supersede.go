package journal

import (
	"fmt"
	"os"
	"path/filepath"
)

// The marks are empty files. Being among the logs, a folder's mark goes when a
// new run replaces the old one.
func supersededMark(dir string) string { return filepath.Join(dir, LogsDir, "superseded") }
func lastSupersededMark() string       { return lastLink() + ".superseded" }

// Supersede notes that a new run is meant for dir, which is empty for a new folder.
// A run has no journal until its tests are built and listed. If it never gets so
// far, the run before it is kept, but must not be taken for it: neither the one in
// dir nor the last one here.
func Supersede(dir string) {
	// Where these fail, there is no earlier run or the new one will say what is wrong.
	if _, err := Last(); err == nil {
		_ = os.WriteFile(lastSupersededMark(), nil, 0o666)
	}
	if dir == "" || CheckFolder(dir) != nil {
		return
	}
	if w, err := lock(dir, 0); err == nil {
		defer w.Close()
		_ = os.Mkdir(filepath.Join(dir, LogsDir), 0o777)
		_ = os.WriteFile(supersededMark(dir), nil, 0o666)
	}
}

// Latest is like [Last], but refuses a run that has been superseded.
func Latest() (string, error) {
	dir, err := Last()
	if err == nil && exists(lastSupersededMark()) {
		return "", fmt.Errorf("the last run here did not get as far as its tests; the one before it is in %s", dir)
	}
	return dir, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
