package journal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

func shardIndex(r *Record) int {
	if r.Info.Shard == nil {
		return 0
	}
	return r.Info.Shard.Index
}

// mismatches finds, in records sorted by shard, those that don't belong together.
func mismatches(records []*Record) (problems []result.Problem) {
	if len(records) == 0 || records[len(records)-1].Info.Shard == nil {
		return nil
	}
	problem := func(format string, args ...any) {
		problems = append(problems, result.Problem{Code: result.ExitUsage, Message: fmt.Sprintf(format, args...)})
	}
	last := records[len(records)-1]
	for i, r := range records {
		switch s, want := r.Info.Shard, last.Info.Shard; {
		case s == nil || s.Count != want.Count || s.Plan != want.Plan:
			problem("%s and %s are not shards of the same run: their tests, --timings or numbers of shards differ; a test's id may hold the time, or an address", r.Dir, last.Dir)
		case r.Info.Commit != last.Info.Commit:
			problem("%s and %s ran different commits: %s and %s", r.Dir, last.Dir, cmp.Or(r.Info.Commit, "none"), cmp.Or(last.Info.Commit, "none"))
		case i > 0 && shardIndex(records[i-1]) == s.Index:
			problem("%s and %s are both shard %d/%d", records[i-1].Dir, r.Dir, s.Index, s.Count)
		}
	}
	return problems
}

// absences finds the shards that the records, sorted by shard, lack.
func absences(records []*Record) []result.Problem {
	const named = 20 // fills a line
	last := records[len(records)-1].Info.Shard
	if last == nil {
		return nil
	}
	present := map[int]bool{}
	for _, r := range records {
		present[shardIndex(r)] = true
	}
	var missing []string
	for i := 1; i <= last.Count && len(missing) <= named; i++ {
		if !present[i] {
			missing = append(missing, fmt.Sprint(i))
		}
	}
	if len(missing) == 0 {
		return nil
	} else if len(missing) > named {
		missing[named] = "..."
	}
	return []result.Problem{{
		Code:    result.ExitInterrupted,
		Message: fmt.Sprintf("of %d shards, these are missing: %s", last.Count, strings.Join(missing, ", ")),
	}}
}
