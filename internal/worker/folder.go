package worker

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordon-ci/cordon/internal/journal"
	"github.com/cordon-ci/cordon/internal/result"
)

// The cases of one ctest entry run side by side in its working folder, where ctest
// would run them in turn. This file looks for signs that they got in each other's way.

// portTaken matches the text of EADDRINUSE.
var portTaken = regexp.MustCompile(`(?i)address already in use`)

// folderUsers holds the running jobs of ctest entries, by slot.
type folderUsers struct {
	sync.Map
	begun sync.Once
}

type folderUser struct {
	suite, entry string
	start        time.Time
}

// enter notes a job until leave is called. It returns when the oldest running job of
// the same entry began, which may be this one. That is zero for a job of no entry.
func (users *folderUsers) enter(slot int, j Job) (since time.Time, leave func()) {
	t := j.Tests[0]
	if t.Entry() == "" && !j.Alone {
		return since, func() {}
	}
	users.begun.Do(awaitTick) // cordon has only just made its own folder, which may be in theirs
	if j.hasFolder() && j.Purpose != result.First {
		awaitTick() // or it would answer for what the job before it wrote
	}
	this := folderUser{t.Suite, t.Entry(), fileClock()}
	users.Store(slot, this)
	since = this.start
	for _, value := range users.Range {
		if other := value.(folderUser); other.suite == this.suite && other.entry == this.entry && other.start.Before(since) {
			since = other.start
		}
	}
	return since, func() { users.Delete(slot) }
}

// fileClock reads the clock that stamps files, which lags the usual one by some milliseconds.
func fileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Linux always has it
	return time.Unix(now.Unix())
}

// awaitTick returns once the files that were changed so far are older than [fileClock].
func awaitTick() {
	for now := time.Now(); !fileClock().After(now); {
		time.Sleep(time.Millisecond)
	}
}

// noteCollisions records what could show that a test of a ctest entry collided with
// another: in an attempt that failed, and in the one that it then makes by itself.
func (seen *observation) noteCollisions(x *Executor, j Job, p *process, since time.Time) {
	if since.IsZero() || len(p.ranks) == 0 || !j.hasFolder() && !slices.ContainsFunc(seen.outcomes, isRed) {
		return
	}
	seen.Complaints.Put(result.PortTaken, portTaken.MatchString(p.output()))
	seen.Signs.Put(result.FolderChanged, changedSince(p.ranks[0].command.Dir, since, func(path string) bool {
		name := filepath.Base(path) // counters of coverage are kept in CMakeFiles
		return slices.Contains([]string{"CMakeFiles", journal.Home, "__pycache__", ".pytest_cache"}, name) || path == x.Scratch
	}))
}

// changedSince reports whether a file in a folder has been made, written or removed
// since some time. It looks at the nearest files first, and in no ignored folder.
func changedSince(folder string, since time.Time, ignored func(path string) bool) bool {
	const mostFiles = 20_000 // the folder may be the top of a huge tree
	changed := func(info fs.FileInfo, err error) bool {
		return err == nil && !time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()).Before(since)
	}
	if changed(os.Stat(folder)) {
		return true
	}
	for queue, files := []string{folder}, 0; len(queue) > 0 && files < mostFiles; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // what can't be read shows nothing
		for _, e := range entries {
			switch path := filepath.Join(queue[0], e.Name()); {
			case ignored(path):
			case changed(e.Info()):
				return true
			case e.IsDir():
				queue = append(queue, path)
			}
		}
		files += len(entries)
	}
	return false
}
