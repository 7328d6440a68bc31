// Package publish writes a run's reports to wherever the user asked.
package publish

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/atomicfile"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/report/github"
	"github.com/cordon-ci/cordon/internal/report/html"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/junit"
	"github.com/cordon-ci/cordon/suites"
)

// report is a file that the user asked for.
type report struct {
	flag  string
	path  string
	write func(io.Writer) error
}

func reports(run *result.Run, s *config.Settings) []report {
	all := []report{
		{"--junit", s.JUnit, func(w io.Writer) error { return junit.Write(w, run, junitOptions(s)) }},
		{"--json", s.JSON, run.WriteJSON},
		{"--html", s.HTML, func(w io.Writer) error { return html.Write(w, run) }},
	}
	return slices.DeleteFunc(all, func(r report) bool { return r.path == "" })
}

func junitOptions(s *config.Settings) junit.Options {
	o := junit.Options{Strict: s.JUnitStrict}
	if s.JUnitNative {
		o.Names = func(t *result.Test) (class, name string, ok bool) {
			if split := suites.TraitsOf(t.Kind).JUnitName; split != nil {
				class, name = split(t.Name)
			}
			return class, name, name != ""
		}
	}
	return o
}

// CheckReplaceable returns an error if a report would take the place of something
// that is not one, or of another of this run's. It changes nothing on disk.
func CheckReplaceable(s *config.Settings) error {
	flags := map[string]string{} // by path
	for _, r := range reports(nil, s) {
		path, _ := filepath.Abs(r.path)
		if other := flags[path]; other != "" && !atomicfile.IsStream(path) {
			return result.Usage(fmt.Errorf("%s and %s both name %s; give each a file of its own", other, r.flag, r.path))
		}
		flags[path] = r.flag
		if err := checkReplaceable(r.path); err != nil {
			return result.Usage(fmt.Errorf("%s: %w", r.flag, err))
		}
	}
	return nil
}

// Check finds out, before a run, whether its reports can be written.
func Check(s *config.Settings) error {
	var errs []error
	for _, r := range reports(nil, s) {
		errs = append(errs, atomicfile.Check(r.path))
	}
	if err := errors.Join(errs...); err != nil {
		return result.Usage(err)
	}
	return nil
}

// Files writes each report that has a path. One that fails does not stop the rest.
// A run in which no test has a verdict replaces no report that it reads, and
// deletes none that was set aside.
func Files(run *result.Run, s *config.Settings) error {
	var errs []error
	judged := run.Counts()[result.NotRun] < len(run.Tests)
	for _, r := range reports(run, s) {
		if judged {
			errs = append(errs, File(r.path, r.write))
		} else if !isInput(r.path, inputs(s)...) {
			errs = append(errs, replace(r.path, r.write))
		}
	}
	return errors.Join(errs...)
}

// GitHub annotates the source and adds a step summary, if this is GitHub Actions.
func GitHub(stdout io.Writer, run *result.Run) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	err := github.Annotate(stdout, run, os.Getenv("GITHUB_WORKSPACE"))
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if err != nil || path == "" {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(github.Summary(f, run), f.Close())
}
