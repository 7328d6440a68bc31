package explain

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// shownAttempt returns the attempt whose output a report of r shows. It is zero
// if there is none.
func shownAttempt(r *result.Result) result.Attempt {
	if i := slices.IndexFunc(r.Attempts, func(a result.Attempt) bool { return a.Counts() && a.Log == r.Log }); i >= 0 {
		return r.Attempts[i]
	}
	return result.Attempt{}
}

// fromWhom returns such words as " from rank 1" for an attempt's log, if it had ranks.
func fromWhom(a result.Attempt) string {
	switch i := slices.IndexFunc(a.Ranks, func(r result.Rank) bool { return r.Log == a.Log }); {
	case a.Log == "":
	case i >= 0:
		return " from " + result.NameRanks([]int{a.Ranks[i].Rank})
	case a.Log == a.LauncherLog:
		return " from the launcher"
	}
	return ""
}

// rankEndings tells how each rank of an attempt ended, in one line for those that
// ended alike, and where the output is that the report leaves out.
func rankEndings(a result.Attempt) Text {
	const mostLines = 8
	if len(a.Ranks) < 2 {
		return nil
	}
	// Those that were only stopped come last, and the one whose output is shown first.
	ranks := slices.Clone(a.Ranks)
	place := func(r result.Rank) int {
		switch {
		case r.Stopped:
			return 2
		case r.Log != a.Log:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(ranks, func(a, b result.Rank) int { return place(a) - place(b) })
	var endings []string
	alike := map[string][]int{}
	for _, r := range ranks {
		ending := endingOf(r)
		if alike[ending] == nil {
			endings = append(endings, ending)
		}
		alike[ending] = append(alike[ending], r.Rank)
	}
	if len(endings) == 1 {
		endings = nil // the test's message says it
	}
	var t Text
	for _, ending := range endings[:min(len(endings), mostLines)] {
		slices.Sort(alike[ending])
		t.add(Faint, "", result.NameRanks(alike[ending])+": "+ending)
	}
	if i := slices.IndexFunc(ranks, func(r result.Rank) bool { return r.Log != "" && r.Log != a.Log }); i >= 0 {
		t.add(Faint, "", "Each rank has its own log, such as "+Name(ranks[i].Log))
	}
	return t
}

func endingOf(r result.Rank) string {
	const longest = 100
	switch {
	case r.Stopped:
		return "stopped, with no result yet"
	case r.Message == "":
		return string(r.Status)
	}
	return string(r.Status) + ", " + Shorten(FirstLine(r.Message), longest)
}
