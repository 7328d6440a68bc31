// Package suites knows what a test is. It has an adapter for each framework,
// which lists a suite's tests, gives the command that runs some of them, and
// judges them by what that process left behind.
//
// A [Suite] says where some tests are, and its kind names their framework.
// [Open] returns its [Adapter], which lists a [Case] for each test. The case's
// [Program] turns a [Launch] into a command, and that command's [ProcessResult]
// into an [Outcome]. Where kinds differ in other ways, [TraitsOf] tells how.
package suites

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/custom"
	"github.com/cordon-ci/cordon/suites/internal/framework"
	"github.com/cordon-ci/cordon/suites/internal/pytest"
)

// Kinds lists the kinds of suite that Open accepts.
func Kinds() (kinds []string) {
	for _, f := range frameworks {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return kinds
}

// find returns the framework of a kind, or an empty one.
func find(kind string) framework.Framework {
	for _, f := range frameworks {
		if f.Kind == kind {
			return *f
		}
	}
	return framework.Framework{}
}

// TraitsOf returns the traits of a kind of suite. An unknown kind has none.
func TraitsOf(kind string) Traits { return find(kind).Traits }

// Open returns the adapter for s. It starts no test program.
func Open(s Suite) (Adapter, error) {
	open := find(s.Kind).Open
	if open == nil {
		return nil, fmt.Errorf("%w: no kind of suite is called %q", ErrUsage, s.Kind)
	}
	return open(s)
}

// Unwritten returns the reports that the user asked a listed suite's framework for,
// and that will not be written.
func Unwritten(s Suite, l Listing) []string {
	if library := find(s.Kind).Library; library != nil {
		return library.Unwritten(s)
	}
	return l.Unwritten
}

// Detect tells what kind of suite a path is, without running it.
func Detect(path string) (string, error) {
	file, _, _ := strings.Cut(path, "::")
	if _, err := os.Stat(file); err != nil {
		return "", err
	}
	for _, f := range frameworks {
		if f.Recognize == nil {
			continue
		}
		switch recognized, err := f.Recognize(path); {
		case err != nil:
			return "", err
		case recognized:
			return f.Kind, nil
		}
	}
	if f, _ := framework.Identify(libraries, file); f != nil {
		return f.Kind, nil
	}
	return "", fmt.Errorf("%s is not a test program that cordon knows; to run it, give it a suite with a kind in cordon.yaml", path)
}

// Refine returns the kind that best suits some absolute paths, which were detected
// as one kind and are to be listed together.
func Refine(kind string, paths []string) string {
	for _, f := range frameworks {
		if f.Suits != nil && f.Replaces == kind && f.Suits(paths) {
			return f.Kind
		}
	}
	return kind
}

// Takes reports whether a suite of one kind can have a path that was detected as another.
func Takes(kind, detected string) bool {
	return detected != "" && (kind == detected || find(kind).Replaces == detected)
}

// Configured reports whether a folder has settings for the framework of a kind.
func Configured(kind, dir string) bool {
	configured := find(kind).Configured
	return configured != nil && configured(dir)
}

var sharedLibrary = regexp.MustCompile(`\.so(\.\d+)*$`)

// IsProgram reports whether a file is meant to be run. A compiled program is, even
// if it has lost the permission, as it does in some CI systems' artifacts.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || sharedLibrary.MatchString(path) {
		return false
	}
	return info.Mode()&0o111 != 0 || framework.HasLoader(path)
}

// Inherit returns env without the variables that would make a framework skip
// tests silently.
func Inherit(env []string) []string {
	env = slices.Clone(env)
	for _, f := range frameworks {
		env = slices.DeleteFunc(env, func(pair string) bool {
			name, _, _ := strings.Cut(pair, "=")
			return slices.Contains(f.Variables, name) || slices.Contains(f.Variables, pair)
		})
	}
	return env
}

// CheckInterpreter describes the interpreter that would run a kind of suite, or
// says why it can't. If chosen is "", that is the usual one.
func CheckInterpreter(ctx context.Context, kind, chosen string) (string, error) {
	check := find(kind).CheckInterpreter
	if check == nil {
		return "", fmt.Errorf("%w: a suite of the kind %q has no interpreter", ErrUsage, kind)
	}
	return check(ctx, chosen)
}

// FindPython returns the absolute path of the chosen interpreter or, if none
// was chosen, of the one behind pytest on PATH.
func FindPython(chosen string) (string, error) { return pytest.FindPython(chosen) }

// CaseVariables holds each placeholder for a case's name in the commands of a
// [Custom] suite, with the environment variable that has the same text.
var CaseVariables = custom.Variables

// CheckOutcomes returns an error if these can't be the Outcomes of a [Custom] suite.
func CheckOutcomes(patterns map[string]string) error { return custom.CheckOutcomes(patterns) }
