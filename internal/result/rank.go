package result

import (
	"fmt"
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
