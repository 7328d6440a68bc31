package config

import (
	"cmp"
	"slices"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Tool tunes one of the checkers' tools.
type Tool struct {
	Pos               yamlfile.Pos
	TimeoutMultiplier Factor         `yaml:"timeout-multiplier"`
	Args              yamlfile.Words `yaml:"args"`
}

// Slowdown returns how many times its usual timeout a test gets under a tool.
func (f *File) Slowdown(tool string) float64 {
	for _, t := range checkers.All.Tools() {
		if t.Name == tool {
			return cmp.Or(float64(f.ToolSetup[tool].TimeoutMultiplier), t.Slowdown, 1)
		}
	}
	return 1
}

// CheckSettings returns what the user asked of the checkers. The caller adds
// what only a run knows.
func (r *Resolved) CheckSettings() check.Settings {
	s := check.Settings{
		Tools: r.Tools, MaxReports: r.MaxReports, LeakCheck: r.LeakCheck, Jobs: 1,
		Root: r.Locate("."), OwnKernels: r.ownKernels(),
		Paths: map[string]string{"sanitizer": r.Sanitizer}, // each flag has its checker's name
		Args:  map[string][]string{},
	}
	for name, tool := range r.ToolSetup {
		s.Args[name] = tool.Args
	}
	return s
}

// ToolNames lists the tools that a user can choose.
func ToolNames() []string { return checkers.All.Choices() }

func checkTools(names ...string) error {
	for _, name := range names {
		if choices := ToolNames(); !slices.Contains(choices, name) {
			return yamlfile.Unknown("tool", name, choices)
		}
	}
	return nil
}
