package host

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/isolate"
)

// logFolder is where a sanitizer writes while a test runs, in place of the folder
// that the user's log_path names. A log's name holds only a process id, so among
// those of other tests there would be no telling whose it is.
type logFolder struct{ ours, users string }

// divertLogs returns the command's environment with each log_path moved into the folder.
func divertLogs(c isolate.Command, folder string) (env []string, logs []logFolder, err error) {
	env = c.Env
	for _, variable := range []string{asanOptions, lsanOptions, ubsanOptions, tsanOptions} {
		prefix := option(check.Getenv(env, variable), "log_path")
		if prefix == "" || prefix == "stderr" || prefix == "stdout" {
			continue
		}
		users, name := filepath.Split(prefix)
		if !filepath.IsAbs(users) {
			users = filepath.Join(c.Dir, users, ".")
		}
		// A forked test keeps its parent's options, so the folder is the slot's and not its own.
		ours := filepath.Join(folder, check.Getenv(env, "CORDON_SLOT"), check.Getenv(env, "CORDON_RANK"), variable)
		if err := os.MkdirAll(ours, 0o700); err != nil {
			return nil, nil, err
		}
		env, logs = addOption(env, variable, "log_path="+quote(ours+"/"+name)), append(logs, logFolder{ours, users})
	}
	return env, logs, nil
}

// deliver has each log read, and moves it to where the user asked for it.
func (f logFolder) deliver(read func(io.Reader) error) error {
	logs, err := os.ReadDir(f.ours)
	for _, log := range logs {
		err = errors.Join(err, f.deliverLog(log.Name(), read))
	}
	return err
}

func (f logFolder) deliverLog(name string, read func(io.Reader) error) error {
	log, err := os.Open(filepath.Join(f.ours, name))
	if err != nil {
		return err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	_ = os.MkdirAll(f.users, 0o777) // if it fails, so does the next step
	kept, err := os.OpenFile(filepath.Join(f.users, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return errors.Join(err, read(log))
	}
	return errors.Join(read(io.TeeReader(log, kept)), kept.Close())
}
