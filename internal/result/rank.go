package result

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Rank is one of the processes that a launcher, such as mpirun, started for an attempt.
type Rank struct {
	Rank    int    `json:"rank"`
	Status  Status `json:"status"` // its own outcome; NotRun if it was Stopped
	Message string `json:"message,omitempty"`
	Signal  int    `json:"signal,omitempty"` // that ended it
	Log     string `json:"log,omitempty"`    // its own output; empty if it printed nothing
	// Stopped is set if it had no result yet when it was ended for another rank's failure.
	Stopped bool `json:"stopped,omitempty"`
}

// Logs returns the names of all the attempt's logs.
func (a Attempt) Logs() []string {
	logs := []string{"", a.Log, a.LauncherLog}
	for _, r := range a.Ranks {
		logs = append(logs, r.Log)
	}
	slices.Sort(logs)
	return slices.Compact(logs)[1:]
}

// WithLogsAt returns the attempt with the name of each log changed by locate.
func (a Attempt) WithLogsAt(locate func(log string) string) Attempt {
	a.Log, a.LauncherLog, a.Ranks = locate(a.Log), locate(a.LauncherLog), slices.Clone(a.Ranks)
	for i, r := range a.Ranks {
		a.Ranks[i].Log = locate(r.Log)
	}
	return a
}

// JoinRanks returns the ranks that are in either list, in order.
func JoinRanks(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// WithRanks is [Finding.String], and then the ranks that had the finding.
func (f Finding) WithRanks() string {
	if len(f.Ranks) == 0 {
		return f.String()
	}
	return f.String() + " on " + NameRanks(f.Ranks)
}

// NameRanks returns such words as "rank 1" or "ranks 0-3, 6" for some ranks in
// ascending order, and "" for none.
func NameRanks(ranks []int) string {
	var spans []string
	for i := 0; i < len(ranks); i++ {
		first := i
		for i+1 < len(ranks) && ranks[i+1] == ranks[i]+1 {
			i++
		}
		switch i - first {
		case 0:
			spans = append(spans, strconv.Itoa(ranks[i]))
		case 1:
			spans = append(spans, strconv.Itoa(ranks[first]), strconv.Itoa(ranks[i]))
		default:
			spans = append(spans, fmt.Sprintf("%d-%d", ranks[first], ranks[i]))
		}
	}
	switch len(ranks) {
	case 0:
		return ""
	case 1:
		return "rank " + spans[0]
	}
	return "ranks " + strings.Join(spans, ", ")
}
