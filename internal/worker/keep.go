package worker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/suites"
)

const (
	// maxKept bounds what a failed process adds to the run's folder, which CI may upload.
	maxKept = 64 << 20
	// blockSize is what even an empty file costs.
	blockSize = 4 << 10
)

// keepTempFiles copies what a process left in its framework's temporary folders
// to beside its log, if one of its tests failed. That is a convenience, and
// can't fail the job.
func (x *Executor) keepTempFiles(j Job, scratch string, seen *observation) {
	pattern := suites.TraitsOf(j.Tests[0].Kind).TempFolders
	if !x.KeepTmp || pattern == "" || !slices.ContainsFunc(seen.outcomes, func(o suites.Outcome) bool { return o.Status.Red() }) {
		return
	}
	tmp, kept := filepath.Join(scratch, tmpName), result.TempFiles(filepath.Join(x.Logs, j.Log))
	folders, _ := fs.Glob(os.DirFS(tmp), pattern) // the pattern is ours, and valid
	for _, folder := range folders {
		if lost := copyFiles(filepath.Join(tmp, folder), kept, x.Config.Secrets); lost > 0 {
			note := fmt.Appendf(nil, "Files that could not be read, held a secret, or did not fit in %d MiB: %d\n", maxKept>>20, lost)
			_ = store(filepath.Join(kept, "NOT-KEPT"), note)
		}
	}
	// Reports find the files by the log's name, so a process that printed nothing needs one too.
	if _, err := os.Stat(kept); err == nil && seen.Log == "" && store(filepath.Join(x.Logs, j.Log), nil) == nil {
		seen.Log = j.Log
	}
}

// copyFiles copies the plain files under a folder, up to maxKept bytes, and
// returns how many it had to leave. One with a secret is left, since
// masking could corrupt it.
func copyFiles(from, to string, secrets *secret.Set) (lost int) {
	room := int64(maxKept)
	copyFile := func(name string, entry fs.DirEntry) bool {
		info, err := entry.Info()
		if err != nil || info.Size()+blockSize > room {
			return false
		}
		room -= info.Size() + blockSize
		data, err := os.ReadFile(filepath.Join(from, name))
		return err == nil && !secrets.In(string(data)) && store(filepath.Join(to, name), data) == nil
	}
	_ = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type().IsRegular() && !copyFile(name, entry) {
			lost++
		}
		return nil
	})
	return lost
}

func store(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
