package result

// CodeCoverage is how much of a project's source one shard of a suite has run.
type CodeCoverage struct {
	Suite     string                  `json:"suite"`     // with its matrix values
	Limit     float64                 `json:"limit"`     // the percentage that all the shards together must reach
	Precision int                     `json:"precision"` // the decimals to which theirs is rounded first
	Files     map[string]FileCoverage `json:"files"`
}

// FileCoverage is a part of a [CodeCoverage].
type FileCoverage struct {
	Total int `json:"total"` // of its statements and branches
	// Missing are those that did not run: a branch as its two lines, and a statement as its line and 0.
	Missing [][2]int `json:"missing"`
}
