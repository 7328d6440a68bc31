package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The user may keep files in a folder that is given to --out. A new run there
// deletes only what the earlier run's journal accounts for.

// BatchLabel is the label of a process that runs several tests.
const BatchLabel = "batch"

// LogLabel makes any test's name fit to be part of its log's.
func LogLabel(name string) string {
	const longest = 80
	b := []byte(name[max(0, len(name)-longest):])
	for i, c := range b {
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (c < '0' || c > '9') && c != '.' {
			b[i] = '_'
		}
	}
	return string(b)
}

var (
	// logName matches a log, or the copy of its test's temporary files. It begins with
	// the process's number and, after a resume, the time. Then comes its label.
	logName    = regexp.MustCompile(`^\d+(?:\.\d+)?-([\w.]*)\.log(?:\.tmp)?$`)
	rankSuffix = regexp.MustCompile(`\.rank\d+$`)
	// slurmName matches what a run on Slurm keeps among its logs.
	slurmName = regexp.MustCompile(`^(task\.sh|timings\.json|shard-\d+(\.out)?)$`)
)

// CheckFolder returns an error if a new run in dir would replace a file that is not cordon's.
func CheckFolder(dir string) error {
	if dir == "" {
		return nil
	}
	_, err := ownLogs(dir)
	return err
}

func notOurs(path string) error {
	return fmt.Errorf("%s is not cordon's, and a run needs that name; move it away, or choose another folder with --out", path)
}

// ownLogs returns what the earlier run in dir left among its logs, with each folder after
// its content. It is an error if something else has a name that a run may need.
func ownLogs(dir string) (own []string, err error) {
	earlier, err := readOutline(dir)
	if err != nil {
		return nil, err
	}
	logs := filepath.Join(dir, LogsDir)
	if info, err := os.Stat(logs); err == nil && !info.IsDir() {
		return nil, notOurs(logs)
	}
	entries, _ := os.ReadDir(logs) // what can't be listed is not deleted
	if earlier == nil && len(entries) > 0 {
		return nil, notOurs(logs)
	}
	for _, e := range entries {
		path := filepath.Join(logs, e.Name())
		switch {
		case path == supersededMark(dir):
			if info, err := e.Info(); err != nil || info.Size() > 0 {
				return nil, notOurs(path)
			}
			own = append(own, path)
		case !logName.MatchString(e.Name()) && !slurmName.MatchString(e.Name()):
			// It is the user's, and in nobody's way.
		case e.IsDir() && slurmName.MatchString(e.Name()) && !exists(filepath.Join(path, fileName)):
			// No task has run there. One that does will look at it then.
		case !earlier.wrote(e.Name()):
			return nil, notOurs(path)
		case e.IsDir() && slurmName.MatchString(e.Name()):
			inShard, err := ownLogs(path)
			if err != nil {
				return nil, err
			}
			own = append(append(own, inShard...), filepath.Join(path, LogsDir), filepath.Join(path, fileName), path)
		default:
			own = append(own, path)
		}
	}
	return own, nil
}

// deleteLogs deletes what ownLogs returned. A shard's folder stays if the user has a file in it.
func deleteLogs(own []string) error {
	for _, path := range own {
		remove := os.Remove
		if logName.MatchString(filepath.Base(path)) {
			remove = os.RemoveAll
		}
		// A folder that is not empty gives ErrExist.
		if err := remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// outline is as much of a journal as it takes to tell which files its run wrote.
type outline struct {
	onSlurm bool
	labels  map[string]bool
}

func (o *outline) wrote(name string) bool {
	match := logName.FindStringSubmatch(name)
	if match == nil {
		return o.onSlurm
	}
	return o.labels[match[1]] || o.labels[rankSuffix.ReplaceAllString(match[1], "")]
}

// readOutline returns nil if dir has no journal, and an error if what has that name is not one.
func readOutline(dir string) (*outline, error) {
	if !exists(filepath.Join(dir, fileName)) {
		return nil, nil
	}
	f, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --out", err)
	}
	defer f.Close()
	// A full disk can cut a journal short anywhere, even before its first byte.
	const opening = `{"cordon_journal":`
	lines := bufio.NewReader(f)
	head, err := lines.Peek(len(opening))
	if err != nil && !errors.Is(err, io.EOF) || !strings.HasPrefix(opening, string(head)) {
		return nil, notOurs(f.Name())
	}
	o := &outline{labels: map[string]bool{BatchLabel: true}}
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return o, nil // the logs of the tests that were not read are spared
		}
		if bytes.HasPrefix(line, []byte(`{"id":`)) {
			continue // an attempt or a result, as most of a journal is
		}
		var known struct {
			Array *Array
			Test  *struct{ Name string }
		}
		_ = json.Unmarshal(line, &known) // a damaged line accounts for nothing
		o.onSlurm = o.onSlurm || known.Array != nil
		if known.Test != nil {
			o.labels[LogLabel(known.Test.Name)] = true
			// JSON has this character for each byte of a name that is not UTF-8.
			o.labels[LogLabel(strings.ReplaceAll(known.Test.Name, "\ufffd", "_"))] = true
		}
	}
}
