package run

import (
	"fmt"
	"slices"

	"github.com/cordon-ci/cordon/internal/publish"
	"github.com/cordon-ci/cordon/suites"
)

// withdrawUnwritten sets aside the frameworks' own reports of an earlier run, which CI
// would publish as this one's, and warns that there will be no new ones.
func (s *session) withdrawUnwritten() error {
	var paths, renamed []string
	for _, source := range s.sources {
		paths = append(paths, suites.Unwritten(source.Suite, source.Listing)...)
	}
	for _, path := range paths {
		name, err := publish.SetAside(path, &s.Config.Settings)
		if err != nil {
			return fmt.Errorf("set aside the report of an earlier run: %w", err)
		} else if name != "" {
			renamed = append(renamed, name)
		}
	}
	if len(paths) > 0 && s.Config.JUnit == "" {
		s.warnings = append(s.warnings, fmt.Sprintf("under cordon the tests do not write their own report, %s; --junit writes one of the whole run", someFiles(paths)))
	}
	if len(renamed) > 0 {
		s.warnings = append(s.warnings, "the report of an earlier run is now "+someFiles(renamed))
	}
	return nil
}

func someFiles(paths []string) string {
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(paths)))); distinct > 1 {
		return fmt.Sprintf("%s and %d more", paths[0], distinct-1)
	}
	return paths[0]
}
