package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/yamlfile"
	"github.com/cordon-ci/cordon/suites"
)

// maxCombinations bounds a matrix. Each combination is listed by a process of
// its own, so this many take minutes before any test runs.
const maxCombinations = 4096

// Suite is a named set of tests.
type Suite struct {
	Pos      yamlfile.Pos
	Kind     string              `yaml:"kind"`
	Paths    []string            `yaml:"paths"`
	Command  Command             `yaml:"command"`
	List     Command             `yaml:"list"`
	Run      Command             `yaml:"run"`
	Outcomes map[string]string   `yaml:"outcomes"`
	Args     yamlfile.Words      `yaml:"args"`
	Marker   string              `yaml:"marker"`
	Python   string              `yaml:"python"`
	Env      Env                 `yaml:"env"`
	Dir      string              `yaml:"dir"`
	Matrix   map[string][]string `yaml:"matrix"`
	Build    string              `yaml:"build"`
	Wrap     yamlfile.Words      `yaml:"wrap"`
	Whole    []string            `yaml:"whole"`
	GPU      GPURequest          `yaml:"gpu"`
	Timeout  *Duration           `yaml:"timeout"`
	Isolate  Isolation           `yaml:"isolate"`
	Jobs     int                 `yaml:"jobs"`
	Lock     []string            `yaml:"lock"`

	Ranks    RankCount      `yaml:"ranks"`
	Launcher yamlfile.Words `yaml:"launcher"`

	// Unusable is set if a path needs a variable that is not set. That is a mistake
	// only in a run that has the suite.
	Unusable error
}

// ChosenByFramework reports whether the suite has the tests that its framework
// finds in its folder, or by its arguments, when it is given no path.
func (s Suite) ChosenByFramework() bool {
	return len(s.Paths) == 0 && suites.TraitsOf(s.Kind).NeedsNoPath
}

func (s Suite) check() error {
	if s.Kind != "" && !slices.Contains(suites.Kinds(), s.Kind) {
		return yamlfile.Unknown("kind", s.Kind, suites.Kinds())
	}
	if len(s.Launcher) > 0 && strings.TrimSpace(s.Launcher[0]) == "" {
		return errors.New(`launcher begins with a program, as in "mpirun -n {ranks}"`)
	}
	if _, err := filter.ParseExpr(s.Marker); err != nil {
		return fmt.Errorf("marker: %w", err)
	}
	return cmp.Or(s.checkTests(), s.checkMatrix(), checkLocks(s.Lock), s.Env.check())
}

// checkTests checks the keys that say which tests the suite has.
func (s Suite) checkTests() error {
	if s.Kind == suites.Custom || len(s.List)+len(s.Run)+len(s.Outcomes) > 0 {
		return s.checkRunner()
	}
	switch {
	case len(s.Paths) > 0 && len(s.Command) > 0:
		return errors.New("it has both paths and a command; keep one")
	case len(s.Command) > 0 && s.Kind != "" && s.Kind != suites.Command:
		return fmt.Errorf("a %s suite has paths, not a command; for a prefix, use wrap", s.Kind)
	case slices.Contains(s.Paths, ""):
		return errors.New(`a path is empty; "." is this file's folder`)
	case len(s.Paths) == 0 && s.Command.isBlank() && !s.ChosenByFramework():
		return errors.New("it needs paths, or a command, or list and run, or a kind that finds its own tests")
	}
	return nil
}

func (s Suite) checkRunner() error {
	switch {
	case s.List.isBlank() || s.Run.isBlank():
		return errors.New("it needs both list, which prints its cases, and run, which runs one")
	case len(s.Paths)+len(s.Command) > 0 || cmp.Or(s.Kind, suites.Custom) != suites.Custom:
		return errors.New("a suite with list and run has no paths, command or kind")
	}
	return cmp.Or(s.Run.checkCase(), suites.CheckOutcomes(s.Outcomes))
}

func (s Suite) checkMatrix() error {
	combinations := 1
	for _, name := range slices.Sorted(maps.Keys(s.Matrix)) {
		values := s.Matrix[name]
		if len(values) == 0 || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
			return fmt.Errorf("matrix: %s needs one or more values, each once", name)
		}
		if combinations *= len(values); combinations > maxCombinations {
			return fmt.Errorf("matrix: it has over %d combinations; drop some values, or split the suite", maxCombinations)
		}
	}
	return checkVariables("matrix", s.Matrix)
}

// expandPaths puts the values of variables into the suite's paths.
func (s *Suite) expandPaths(getenv func(string) string) {
	paths := []*string{&s.Dir, &s.Python}
	for i := range s.Paths {
		paths = append(paths, &s.Paths[i])
	}
	for _, path := range paths {
		if expanded, err := expand(*path, getenv); err != nil {
			s.Unusable = fmt.Errorf("%s: %w", *path, err)
		} else {
			*path = expanded
		}
	}
}

// expand replaces each ${NAME} and ${NAME:-default}. As in a shell, a default may
// hold more of them. A variable with neither a value nor a default is an error:
// the rest of the path would name some other place.
func expand(text string, getenv func(string) string) (string, error) {
	before, rest, found := strings.Cut(text, "${")
	if !found {
		return text, nil
	}
	depth := 1
	end := strings.IndexFunc(rest, func(r rune) bool {
		depth += map[rune]int{'{': 1, '}': -1}[r]
		return depth == 0
	})
	if end < 0 {
		return "", errors.New(`a "${" has no "}"`)
	}
	name, fallback, hasFallback := strings.Cut(rest[:end], ":-")
	value, err := getenv(name), error(nil)
	switch {
	case value != "":
	case hasFallback:
		value, err = expand(fallback, getenv)
	default:
		err = fmt.Errorf("the variable %s is not set", name)
	}
	after, errAfter := expand(rest[end+1:], getenv)
	return before + value + after, cmp.Or(err, errAfter)
}
