package worker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites"
)

// launcherResult is what the launcher of a job's ranks left.
type launcherResult struct {
	suites.ProcessResult
	unstarted []int // the ranks that it never started
}

// lostPeer matches what Gloo, NCCL and the MPIs say on a rank when another has gone.
var lostPeer = regexp.MustCompile(`(?i)connection (closed|reset) by (remote )?peer|remote process exited|ncclRemoteError`)

// byBlame returns the ranks, beginning with the one that most likely brought the
// others down: the first to fail, unless it only failed for the loss of another.
// If none failed, it is one in which a tool saw something.
func (p *process) byBlame() []*rank {
	if len(p.ranks) == 1 {
		return p.ranks
	}
	const failed, failedAfterAnother, reported, inTest, other = 0, 1, 2, 3, 4
	class, unfinished := map[*rank]int{}, p.unfinished()
	for _, r := range p.ranks {
		switch {
		case r.failed() && lostPeer.MatchString(r.result.Output):
			class[r] = failedAfterAnother
		case r.failed():
			class[r] = failed
		case r.reported:
			class[r] = reported
		case slices.Contains(unfinished, r.number):
			class[r] = inTest
		default:
			class[r] = other
		}
	}
	return slices.SortedStableFunc(slices.Values(p.ranks), func(a, b *rank) int {
		return cmp.Or(class[a]-class[b], a.failedAt.Compare(b.failedAt))
	})
}

// rankOutcome is one rank's outcome for one test.
type rankOutcome struct {
	suites.Outcome
	rank *rank
}

// outcomesByTest returns, for each test, the outcomes that its ranks give it, by blame.
func (p *process) outcomesByTest(of func(*rank) []suites.Outcome) [][]rankOutcome {
	tests := make([][]rankOutcome, len(p.ranks[0].launch.Cases))
	for _, r := range p.byBlame() {
		for i, o := range of(r) {
			tests[i] = append(tests[i], rankOutcome{o, r})
		}
	}
	return tests
}

// worstFirst orders the statuses that are not red. Often only one rank checks a
// result, so a failure that was expected outweighs the other ranks' passes.
var worstFirst = []result.Status{result.Flaky, result.XFailed, result.Passed, result.Skipped}

// decisive returns the outcome that stands for all of a test's: the first that is
// red, or else the worst.
func decisive(outcomes []rankOutcome) rankOutcome {
	badness := func(o rankOutcome) int {
		switch {
		case o.Status.Red():
			return -3
		case o.Status == result.Skipped && o.rank.failed(): // it exited with the code for that, and the others were stopped
			return -2
		case o.Status == result.NotRun:
			return -1
		}
		return slices.Index(worstFirst, o.Status)
	}
	return slices.MinFunc(outcomes, func(a, b rankOutcome) int { return badness(a) - badness(b) })
}

// combine returns one outcome for each test.
func (p *process) combine(tests [][]rankOutcome) (combined []suites.Outcome) {
	for _, outcomes := range tests {
		o := decisive(outcomes).Outcome
		o.EndFailure = "" // until it has the name of its rank
		var alike []int
		for _, other := range outcomes {
			if o.Status == result.XFailed && other.Risk == result.UnexpectedPass {
				other.Warning, other.Risk = "", ""
			}
			if other.Status == o.Status && firstLine(other.Message) == firstLine(o.Message) {
				alike = append(alike, other.rank.number)
			}
			if !strings.Contains(o.Warning, other.Warning) {
				o.Warning = strings.TrimSpace(o.Warning + "\n" + other.Warning)
			}
			o.Duration, o.Fault, o.Risk = max(o.Duration, other.Duration), cmp.Or(o.Fault, other.Fault), cmp.Or(o.Risk, other.Risk)
			if o.EndFailure == "" && other.EndFailure != "" {
				o.EndFailure = p.onRanks([]int{other.rank.number}, other.EndFailure)
			}
			o.UnstableID, o.Details = o.UnstableID || other.UnstableID, cmp.Or(o.Details, other.Details)
		}
		if slices.Sort(alike); isRed(o) {
			o.Message = p.onRanks(alike, o.Message)
		}
		if o.Status == result.Error && !o.Finished && p.launcher != nil && !slices.ContainsFunc(p.ranks, (*rank).endedBadly) {
			o.Message += "\nEach rank must write its own record. If the program's main turns that off, leave it on, or list its ctest entry under whole."
		}
		combined = append(combined, o)
	}
	return combined
}

// unfinished returns the ranks that were stopped in the middle of their tests or,
// if there are none, those that were stopped after them.
func (p *process) unfinished() []int {
	var within, after []int
	for _, r := range p.ranks {
		switch {
		case !r.stopped:
		case slices.ContainsFunc(r.recorded(), isUnfinished):
			within = append(within, r.number)
		default:
			after = append(after, r.number)
		}
	}
	if len(within) > 0 {
		return within
	}
	return after
}

// onRanks says which ranks a message is about, if the job has a launcher.
func (p *process) onRanks(numbers []int, message string) string {
	if p.launcher == nil || len(numbers) == 0 {
		return message
	}
	return result.NameRanks(numbers) + ": " + message
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// launcherFailure returns the outcome of a job in which something went wrong that
// no rank's outcome accounts for.
func (p *process) launcherFailure() (o suites.Outcome, found bool) {
	if p.launcher == nil || slices.ContainsFunc(p.ranks, (*rank).failed) {
		return o, false
	}
	switch l, stopped := p.launcher, p.unfinished(); {
	case len(l.unstarted) > 0:
		o = suites.Outcome{Status: result.Error, Message: launcherEnded(l.Exit, l.unstarted, l.Output)}
	case len(stopped) > 0 && l.Exit.OK():
		o = suites.Outcome{Status: result.Error, Message: launcherEnded(l.Exit, stopped, l.Output)}
	case !l.Exit.OK():
		o = suites.Outcome{Status: result.Failed, Message: launcherEnded(l.Exit, stopped, l.Output)}
	}
	return o, o.Status != ""
}

var wordyLine = regexp.MustCompile(`(?m)^.*\pL.*$`)

// launcherEnded tells of a launcher that did not see some ranks through, with the
// first thing that it said.
func launcherEnded(exit isolate.Exit, missing []int, output string) string {
	const longest = 300
	message := fmt.Sprintf("the launcher ended with %s", exit)
	if len(missing) > 0 {
		message += ", with no result from " + result.NameRanks(missing)
	}
	if said := wordyLine.FindString(output); said != "" {
		message += ": " + clip.String(strings.TrimSpace(said), longest)
	}
	return message
}

// describeRanks returns what an attempt records of a test's ranks. One that had
// no result yet is either the cause of a timeout, or was stopped for another.
func describeRanks(outcomes []rankOutcome, timedOut bool) []result.Rank {
	described := make([]result.Rank, len(outcomes))
	for _, o := range outcomes {
		r := result.Rank{
			Rank: o.rank.number, Status: o.Status, Message: o.Message,
			Signal: int(o.rank.result.Exit.Signal), Log: keptLog(o.rank.logName, o.rank.result),
		}
		if r.Stopped = o.Status == result.NotRun && !timedOut; o.Status == result.NotRun && timedOut {
			r.Status = result.Timeout
		}
		described[r.Rank] = r
	}
	return described
}
