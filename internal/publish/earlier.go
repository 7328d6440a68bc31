package publish

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
)

// earlierSuffix ends the name of a report that has been set aside. No pattern
// such as *.xml matches it, so CI does not publish it.
const earlierSuffix = ".before-cordon"

// Withdraw sets aside the earlier reports that stand where the new ones will go,
// and puts reports of the given run, which has no results, in their place. However
// cordon then ends, no earlier report is taken for its own. [Files] deletes what
// was set aside once it has results to put there.
//
// It spares a report that the run reads as its baseline, for its timings or for its failures.
func Withdraw(empty *result.Run, s *config.Settings) error {
	var errs []error
	for _, r := range reports(empty, s) {
		errs = append(errs, WithdrawFile(r.path, r.write, inputs(s)...))
	}
	return errors.Join(errs...)
}

// WithdrawFile does what [Withdraw] does for one report of any kind, unless it
// is among the inputs. [File] deletes what was set aside.
func WithdrawFile(path string, standIn func(io.Writer) error, inputs ...string) error {
	if !atomicfile.Replaces(path) || isInput(path, inputs...) || checkReplaceable(path) != nil {
		return nil //nolint:nilerr // what is no report can't be taken for one
	}
	return report{path: path, write: standIn}.withdraw()
}

// SetAside renames a report that a test framework wrote in an earlier run, and will not
// write in this one. It spares those that the run writes or reads itself. It returns the
// new name, or "" if there was no such file.
func SetAside(path string, s *config.Settings) (renamed string, err error) {
	if !atomicfile.Replaces(path) || isInput(path, append(inputs(s), s.JUnit, s.JSON, s.HTML)...) {
		return "", nil
	}
	if err = os.Rename(path, path+earlierSuffix); errors.Is(err, os.ErrNotExist) {
		return "", nil // another shard was quicker
	}
	return path + earlierSuffix, err
}

// File writes a report that has results, in place of any that was withdrawn.
func File(path string, write func(io.Writer) error) error {
	err := replace(path, write)
	if err == nil {
		dropEarlier(path)
	}
	return err
}

// replace looks at the file again, since a test may have written it during the run.
func replace(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return result.Usage(err)
	}
	return atomicfile.Write(path, write)
}

func (r report) withdraw() error {
	path, err := filepath.EvalSymlinks(r.path)
	if err != nil {
		return err
	}
	// If one is there already, it is the last real report, and path holds a stand-in.
	if _, err := os.Lstat(path + earlierSuffix); err != nil {
		if err := setAside(path); err != nil {
			return fmt.Errorf("set the earlier report aside: %w", err)
		}
	}
	return atomicfile.Write(path, r.write)
}

// setAside leaves an empty file with the same permissions, which its successors inherit.
func setAside(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.Rename(path, path+earlierSuffix); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, info.Mode().Perm()); err != nil {
		return err
	}
	_ = os.Chmod(path, info.Mode().Perm()) // past the umask; some file systems have no modes
	return nil
}

// dropEarlier deletes what Withdraw set aside for path.
func dropEarlier(path string) {
	if path, err := filepath.EvalSymlinks(path); err == nil && checkReplaceable(path+earlierSuffix) == nil {
		os.Remove(path + earlierSuffix)
	}
}

// inputs returns the earlier reports that a run reads.
func inputs(s *config.Settings) []string {
	return append([]string{s.Baseline, s.Timings}, s.FailedIn...)
}

func isInput(path string, inputs ...string) bool {
	report, err := os.Stat(path)
	for _, input := range inputs {
		if info, errInput := os.Stat(input); err == nil && errInput == nil && os.SameFile(report, info) {
			return true
		}
	}
	return false
}
