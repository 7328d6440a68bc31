package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cordon-ci/cordon/internal/result"
)

// JudgeCoverage adds up what all the shards of a run have covered, and holds each suite to its limit.
func JudgeCoverage(run *result.Run, shards []result.CodeCoverage) {
	suites := map[string][]result.CodeCoverage{}
	for _, shard := range shards {
		suites[shard.Suite] = append(suites[shard.Suite], shard)
	}
	for _, name := range slices.Sorted(maps.Keys(suites)) {
		first, percent := suites[name][0], coveredByAny(suites[name])
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(percent, 'f', min(first.Precision, 10), 64), 64)
		text := fmt.Sprintf("its shards together cover %.2f%% of the code, and %v%% is required", percent, first.Limit)
		// Rounding never makes it all.
		if rounded < first.Limit || first.Limit == 100 && percent < 100 {
			run.Problems = append(run.Problems, result.Problem{Code: result.ExitFailed, Message: "suite " + name + " failed as a whole: " + text})
		} else {
			run.Notes = append(run.Notes, name+": "+text)
		}
	}
}

// coveredByAny returns a percentage. A shard that lacks a file has run none of it.
func coveredByAny(shards []result.CodeCoverage) float64 {
	files := map[string]result.FileCoverage{}
	for _, shard := range shards {
		for name, file := range shard.Files {
			if earlier, seen := files[name]; seen {
				stillMissing := map[[2]int]bool{}
				for _, place := range earlier.Missing {
					stillMissing[place] = true
				}
				file.Missing = slices.DeleteFunc(slices.Clone(file.Missing), func(place [2]int) bool { return !stillMissing[place] })
			}
			files[name] = file
		}
	}
	total, missing := 0, 0
	for _, file := range files {
		total, missing = total+file.Total, missing+len(file.Missing)
	}
	switch {
	case len(files) == 0:
		return 0
	case missing == 0:
		return 100
	}
	return 100 * float64(total-missing) / float64(max(1, total))
}
