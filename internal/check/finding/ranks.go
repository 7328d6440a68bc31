package finding

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
)

// JoinRanks folds the findings of several ranks as if one process had reported
// them all, so that a bug which they share is one finding with all their numbers.
func JoinRanks(findings []result.Finding) []result.Finding {
	var folder Folder
	var overflow []result.Finding
	for _, f := range findings {
		if joined := folder.Add(&f, 0); joined != nil {
			joined.Ranks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(joined.Ranks, f.Ranks))))
		} else {
			overflow = append(overflow, f)
		}
	}
	return append(folder.Findings(), overflow...)
}
