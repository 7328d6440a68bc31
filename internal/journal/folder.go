package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Home is where cordon keeps runs and history, in the caller's folder.
const Home = ".cordon"

// What a run's folder holds.
const (
	fileName = "journal.jsonl"
	LogsDir  = "logs"
)

func runsDir() string  { return filepath.Join(Home, "runs") }
func lastLink() string { return filepath.Join(Home, "last") }

var runName = regexp.MustCompile(`^\d{8}-\d{6}\.\d{3}-\d+$`)

// InHome reports whether path lies in a run's folder that cordon chose, and not the user.
func InHome(path string) bool { return strings.Contains("/"+path, "/"+runsDir()+"/") }

// ErrBusy means that another cordon is writing the journal.
var ErrBusy = errors.New("another cordon is still running there")

// Create begins a run in dir, replacing an earlier run there; or, if dir is
// empty, in a new folder under Home.
func Create(dir string) (*Writer, error) {
	// A read-only checkout is fine if the run's folder is elsewhere.
	if os.Mkdir(Home, 0o777) == nil {
		_ = os.WriteFile(filepath.Join(Home, ".gitignore"), []byte("*\n"), 0o666)
	}
	if dir == "" {
		dir = filepath.Join(runsDir(), fmt.Sprintf("%s-%d", time.Now().UTC().Format("20060102-150405.000"), os.Getpid()))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("make the run's folder: %w; choose another with --out", err)
	}
	own, err := ownLogs(dir)
	if err != nil {
		return nil, err
	}
	w, err := lock(dir, os.O_CREATE)
	if err != nil {
		return nil, err
	}
	// The journal goes last, since it alone tells whose the logs are.
	err = deleteLogs(own)
	if err == nil {
		err = errors.Join(w.file.Truncate(0), os.MkdirAll(filepath.Join(dir, LogsDir), 0o777))
	}
	if err != nil {
		w.Close()
		return nil, fmt.Errorf("clear the run's folder: %w", err)
	}
	return w, nil
}

// Reopen continues the run in dir, and returns what its journal holds.
func Reopen(dir string) (*Writer, *Record, error) {
	w, err := lock(dir, 0)
	if err != nil {
		return nil, nil, err
	}
	r, err := Read(dir)
	if err == nil {
		err = w.file.Truncate(r.offset) // drop a torn last line
	}
	if err == nil {
		// A CI server's artifacts leave out an empty folder.
		err = os.MkdirAll(filepath.Join(dir, LogsDir), 0o777)
	}
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, r, nil
}

func lock(dir string, flags int) (*Writer, error) {
	f, err := os.OpenFile(filepath.Join(dir, fileName), os.O_WRONLY|os.O_APPEND|flags, 0o666)
	if err != nil {
		return nil, err
	}
	// Any other error is from a file system that has no locks.
	if errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		f.Close()
		return nil, fmt.Errorf("%s: %w", dir, ErrBusy)
	}
	return &Writer{Dir: dir, file: f}, nil
}

// MarkLast makes this the run that Last returns. That is a convenience, and
// fails quietly.
func (w *Writer) MarkLast() {
	dir := w.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join("..", dir)
	}
	fresh := fmt.Sprintf("%s.%d", lastLink(), os.Getpid())
	if os.Symlink(dir, fresh) == nil && os.Rename(fresh, lastLink()) != nil {
		os.Remove(fresh)
	}
	os.Remove(lastSupersededMark())
}

// Last returns the folder of the run that began most recently here.
func Last() (string, error) {
	dir, err := os.Readlink(lastLink())
	if err != nil {
		return "", errors.New("no run has been made in this folder; name a run's folder")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Home, dir)
	}
	return dir, nil
}

// Prune deletes the oldest runs beyond keep. It takes only folders that Create
// named, that hold a journal, and that no cordon is using.
func Prune(keep int) {
	entries, _ := os.ReadDir(runsDir())
	var runs []string
	for _, e := range entries {
		if e.IsDir() && runName.MatchString(e.Name()) {
			runs = append(runs, filepath.Join(runsDir(), e.Name()))
		}
	}
	for _, dir := range runs[:max(0, len(runs)-keep)] {
		if w, err := lock(dir, 0); err == nil {
			os.RemoveAll(dir)
			w.Close()
		}
	}
}
