package worker

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/suites"
)

// More returns one more test for a job's process, or nil. It is told how long the last
// took, which is 0 before the first has run, and how many have failed so far.
type More func(took time.Duration, failed int) *plan.Test

// feed answers a process that asks for tests, as [suites.Feeder] describes, and tells its
// supervisor of each. The returned function ends that.
func (j Job) feed(scratch string, s *supervisor) (stop func(), err error) {
	feeder, feeds := j.Tests[0].Case.Program.(suites.Feeder)
	if j.More == nil || !feeds {
		return func() {}, nil
	}
	wants, offers, err := makeFIFOs(scratch, "wants", "offers")
	if err != nil {
		return nil, err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		var last time.Time
		for lines := bufio.NewScanner(wants); lines.Scan(); last = time.Now() {
			var took time.Duration
			if !last.IsZero() {
				took = time.Since(last)
			}
			var offer []byte
			failed, _ := strconv.Atoi(lines.Text())
			if t := j.More(took, failed); t != nil {
				s.add(t)
				offer = feeder.Offer(t.Case)
			}
			_, _ = offers.Write(append(offer, '\n')) // a process that has died leaves the test unrecorded
		}
	}()
	return func() {
		wants.Close()
		offers.Close()
		<-stopped
	}, nil
}

// makeFIFOs makes two in a folder. Each is opened for both reading and writing, and so
// waits for no other end.
func makeFIFOs(folder, firstName, secondName string) (first, second *os.File, err error) {
	open := func(name string) (*os.File, error) {
		path := filepath.Join(folder, name)
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return nil, err
		}
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	if first, err = open(firstName); err != nil {
		return nil, nil, err
	}
	if second, err = open(secondName); err != nil {
		return nil, nil, errors.Join(err, first.Close())
	}
	return first, second, nil
}
