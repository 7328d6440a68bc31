package worker

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// rank is one of the processes that run a job's tests, with a record, a log and
// watches of its own. A job that has no launcher has one.
type rank struct {
	number  int
	program suites.Program
	launch  suites.Launch
	command isolate.Command
	watches watches
	logName string
	log     *outputLog
	output  io.Writer // to its log and its supervisor
	result  suites.ProcessResult

	// Only under a launcher:
	stopped  bool      // it did not end by itself, or never started
	problem  string    // why its shim could not run it
	reported bool      // a tool saw something wrong in it
	failedAt time.Time // when it was first seen to have failed
}

// newRanks returns the job's ranks, with the commands that their program gives them.
func (x *Executor) newRanks(j Job, scratch string) (all []*rank, err error) {
	launcher := j.launcher()
	for number := range launcher.Processes() {
		r := &rank{number: number, program: j.Tests[0].Case.Program, launch: x.launch(j, scratch), logName: j.Log}
		if launcher.Used() {
			name := "rank" + strconv.Itoa(number)
			r.launch.Scratch, r.logName = filepath.Join(scratch, name), strings.TrimSuffix(j.Log, ".log")+"."+name+".log"
			r.launch.MaxFail = 0 // ranks must not stop at different tests
			if err := os.Mkdir(r.launch.Scratch, 0o700); err != nil {
				return nil, err
			}
		}
		if r.command, err = r.program.Command(r.launch); err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

// recorded returns the framework's word on each test, whatever became of the process.
func (r *rank) recorded() []suites.Outcome {
	return r.program.Judge(r.launch, suites.ProcessResult{Output: r.result.Output, Cut: r.result.Cut})
}

// soFar is recorded for a rank that may be in the middle of a test. A test that
// has no result yet is not run, unless it is known to be failing.
func (r *rank) soFar() []suites.Outcome {
	outcomes := r.recorded()
	for i, o := range outcomes {
		switch {
		case o.Finished:
		case o.Failing != "":
			outcomes[i] = suites.Outcome{Status: result.Failed, Message: o.Failing, Finished: true}
		default:
			outcomes[i] = suites.Outcome{Status: result.NotRun}
		}
	}
	// Of several tests, there is no telling here which one it was.
	if said := abortLine.FindString(r.result.Output); said != "" && len(outcomes) == 1 && !isRed(outcomes[0]) {
		outcomes[0] = suites.Outcome{Status: result.Failed, Message: said, Finished: true}
	}
	return outcomes
}

// abortLine matches the last words of a rank in MPI_Abort. MPICH's launcher kills
// that rank along with the others, so nothing else sets it apart.
var abortLine = regexp.MustCompile(`(?m)^(Abort\(-?\d+\) on node \d+|application called MPI_Abort).{0,300}`)

// outcomes returns the rank's own outcome for each test, once the job has ended.
// A rank is not blamed for having been stopped.
func (r *rank) outcomes() []suites.Outcome {
	switch {
	case r.problem != "":
		return everyTest(len(r.launch.Cases), result.Error, r.problem)
	case r.stopped:
		return r.soFar()
	}
	return r.program.Judge(r.launch, r.result)
}

// noteFailure keeps the time at which the rank was first seen to have failed. That
// can be long before it ends, since MPI_Finalize waits for the other ranks.
func (r *rank) noteFailure(now time.Time) {
	if !r.failed() && r.hasFailure() {
		r.failedAt = now
	}
}

func (r *rank) hasFailure() bool {
	return !r.result.Exit.OK() || slices.ContainsFunc(r.outcomes(), isRed)
}

func (r *rank) endedBadly() bool { return r.stopped || r.problem != "" || !r.result.Exit.OK() }

func (r *rank) failed() bool { return !r.failedAt.IsZero() }
