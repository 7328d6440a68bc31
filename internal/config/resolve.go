package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/preset"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Switch reports whether the option takes no value on the command line.
func (o Option) Switch() bool {
	_, ok := o.target.(*bool)
	return ok || o.Counted
}

// List reports whether the option holds any number of values.
func (o Option) List() bool {
	_, ok := o.target.(*[]string)
	return ok
}

// Number reports whether the option's value is a whole number.
func (o Option) Number() bool {
	_, ok := o.target.(*int)
	return ok
}

// Variable is the name of the environment variable that sets the option.
func (o Option) Variable() string {
	return "CORDON_" + strings.ToUpper(strings.ReplaceAll(o.Name, "-", "_"))
}

// maxJobs is several times the cores of the largest machine. Each job has a
// keeper process, so many more would exhaust a user's processes.
const maxJobs = 4096

func (o Option) set(values []string) error {
	if o.Commas {
		values = strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	for _, v := range values {
		if o.Choices != nil && !slices.Contains(o.Choices, v) {
			return yamlfile.Unknown("value", v, o.Choices)
		}
	}
	if list, ok := o.target.(*[]string); ok {
		// An empty value is how a flag empties a profile's list.
		*list = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return v == "" })
		return nil
	}
	if len(values) != 1 {
		return errors.New("expected one value")
	}
	var err error
	switch v := values[0]; target := o.target.(type) {
	case *string:
		*target = v
	case *bool:
		*target, err = yamlfile.ParseBool(v)
	case *int:
		if on, notBool := yamlfile.ParseBool(v); o.Counted && notBool == nil {
			if v = "0"; on {
				v = "1"
			}
		}
		if o.Name == "jobs" && v == "auto" { // as in pytest-xdist
			v = "0"
		}
		switch *target, err = strconv.Atoi(v); {
		case o.Name == "jobs" && *target > maxJobs:
			err = fmt.Errorf("%s is over the limit of %d; auto chooses from the number of cores and GPUs", v, maxJobs)
		case o.Name == "repeat" && strings.Contains(v, ":"):
			err = fmt.Errorf("%s is ctest's form; for until-fail:3 use --until-fail --repeat 3, and for until-pass:3 use --retries 2", v)
		case err != nil || *target < 0:
			err = fmt.Errorf("%q is not a whole number from 0 up", v)
		}
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(v))
	}
	return err
}

// Resolved is everything that the user has asked for.
type Resolved struct {
	Settings
	File
	Preset preset.Preset // the zero one without --preset
	// Launchers has the base ids of the tests that --kernel selects, once the run has looked them up.
	Launchers map[string]bool
	Secrets   *secret.Set // nil until FindSecrets

	asked Settings   // as resolved, whatever the program has changed since
	usual []Settings // what a line with no flags gets: in a clean shell, and in this one
}

// source is one place that sets options.
type source struct {
	values map[string][]string
	where  func(Option) string
}

func variableSource(getenv func(string) string) source {
	variables := map[string][]string{}
	for _, o := range Options() {
		if v := getenv(o.Variable()); v != "" {
			variables[o.Name] = []string{v}
		}
	}
	return source{values: variables, where: Option.Variable}
}

func flagSource(flags map[string][]string) source {
	return source{values: flags, where: func(o Option) string { return "--" + o.Name }}
}

// FromFlags settles each option by flags and variables alone.
func FromFlags(flags map[string][]string, getenv func(string) string) (*Settings, error) {
	return apply(variableSource(getenv), flagSource(flags))
}

// Resolve loads the config file and settles each option: a flag beats a
// variable, which beats the chosen profile, which beats the default profile.
// If the options themselves could be settled, it returns them beside any mistake.
func Resolve(flags map[string][]string, getenv func(string) string) (*Resolved, error) {
	// The first pass learns which file and profile the second needs.
	s, err := FromFlags(flags, getenv)
	if err != nil {
		return nil, err
	}
	file, err := load(s.Config, getenv)
	if err != nil {
		return nil, err
	}
	if _, ok := file.Profiles[s.Profile]; !ok && s.Profile != "" && s.Profile != defaultProfile {
		if file.Path == "" {
			return nil, fmt.Errorf("--profile %s: there is no cordon.yaml here or above; `cordon init` writes one", s.Profile)
		}
		return nil, fmt.Errorf("%s: %w", file.Path, yamlfile.Unknown("profile", s.Profile, slices.Sorted(maps.Keys(file.Profiles))))
	}
	base, variables := file.profile(defaultProfile), variableSource(getenv)
	s, errAsked := apply(base, file.profile(s.Profile), variables, flagSource(flags))
	inCleanShell, errClean := apply(base)
	inThisShell, errThis := apply(base, file.profile(getenv("CORDON_PROFILE")), variables)
	if err := cmp.Or(errAsked, errClean, errThis); err != nil {
		return nil, err
	}
	r := &Resolved{Settings: *s, File: file, asked: *s, usual: []Settings{*inCleanShell, *inThisShell}}
	if r.Preset, err = loadPreset(r.PresetName, getenv); r.Preset.Name != "" {
		err = r.usePreset(base, file.profile(s.Profile), variables, flagSource(flags))
	}
	return r, errors.Join(err, r.Shard.resolve(getenv), r.conflict(), r.checkSuiteNames("--suites", r.ChosenSuites), r.checkRegexps(), r.loadOverrides(r.OverrideFiles))
}

// apply returns the defaults under each source in turn.
func apply(sources ...source) (*Settings, error) {
	s := new(defaults())
	for _, src := range sources {
		// --memcheck and --tool are two ways to say one thing.
		if src.values["memcheck"] != nil || src.values["tool"] != nil {
			s.Memcheck, s.Tools = false, nil
		}
		// So are --exitfirst and --maxfail.
		if src.values["maxfail"] != nil {
			s.ExitFirst = false
		}
		s.TimeoutGiven = s.TimeoutGiven || src.values["timeout"] != nil
		for _, o := range s.options() {
			values, ok := src.values[o.Name]
			if !ok {
				continue
			}
			if o.Name == "mask" { // one more name must not unmask the others
				values = slices.Concat(s.Mask, values)
			}
			if err := o.set(values); err != nil {
				return nil, fmt.Errorf("%s: %w", src.where(o), err)
			}
		}
		// To switch either of --guard and --no-guard on switches the other off, and guard: false opts out.
		switch guard, noGuard := src.values["guard"] != nil, src.values["no-guard"] != nil; {
		case guard && !noGuard:
			s.NoGuard = !s.Guard
		case noGuard && !guard:
			s.Guard = s.Guard && !s.NoGuard
		}
	}
	if s.Memcheck {
		s.Tools = append([]string{"memcheck"}, s.Tools...)
	}
	var tools []string
	for _, tool := range s.Tools {
		if !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	s.Tools, s.Mask = tools, slices.Compact(slices.Sorted(slices.Values(s.Mask)))
	if s.Sanitize != "" {
		s.SanitizeTools, s.Tools = s.Tools, nil
	}
	if s.ExitFirst {
		s.MaxFail = 1
	}
	return s, nil
}

func (s *Settings) conflict() error {
	switch {
	case s.OnlyNew && s.Baseline == "":
		return errors.New("--only-new needs --baseline, to tell which findings are new")
	case s.Repeating() && s.Retries > 0:
		return errors.New("--retries would hide the failures that --repeat and --until-fail count; add --retries 0")
	case s.LastFailed && (s.Shard.Count > 0 || s.Slurm):
		return errors.New("--lf reads this machine's history, on which shards would not agree; use --filter or --lf-from")
	case s.LastFailed && len(s.FailedIn) > 0:
		return errors.New("--lf reads this machine's history, and --lf-from a report; keep one")
	case s.Guard && s.NoGuard:
		return errors.New("--guard insists on the guard, and --no-guard switches it off; keep one")
	case s.MaxReports == 0:
		return errors.New("--max-reports must be at least 1")
	}
	return nil
}

// Repeating reports whether tests run more than once.
func (s *Settings) Repeating() bool { return s.Repeat > 1 || s.UntilFail }

// SelectsFromFiles reports whether files or reports narrow the selection.
func (s *Settings) SelectsFromFiles() bool {
	return len(s.TestsFrom)+len(s.ExcludeFrom)+len(s.FailedIn)+len(s.Kernel) > 0
}

// Narrows reports whether anything chooses among the tests once they are listed.
func (s *Settings) Narrows() bool {
	return len(s.Filter) > 0 || s.TestsRegex+s.ExcludeRegex != "" || s.LastFailed || s.SelectsFromFiles()
}

// SelectOnly replaces the selection by the test with this name or id, which may
// end in a tool.
func (s *Settings) SelectOnly(id string) {
	for _, tool := range checkers.All.Choices() {
		id = strings.TrimSuffix(id, "@"+tool)
	}
	s.Filter, s.Keyword, s.LastFailed, s.Shard, s.Tools = []string{id}, "", false, Shard{}, nil
	s.Kernel, s.Sanitize = nil, ""
	s.TestsFrom, s.ExcludeFrom, s.FailedIn, s.TestsRegex, s.ExcludeRegex = nil, nil, nil, "", ""
}
