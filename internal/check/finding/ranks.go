package finding

import "github.com/cordon-ci/cordon/internal/result"

// FoldRanks folds the findings of several ranks as if one process had reported
// them all, so that a bug which they share is one finding with all their numbers.
func FoldRanks(findings []result.Finding) []result.Finding {
	var folder Folder
	var overflow []result.Finding
	for _, f := range findings {
		if joined := folder.Add(&f, 0); joined != nil {
			joined.Ranks = result.JoinRanks(joined.Ranks, f.Ranks)
		} else {
			overflow = append(overflow, f)
		}
	}
	return append(folder.Findings(), overflow...)
}
