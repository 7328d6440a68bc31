package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// Override changes how some tests are run.
type Override struct {
	Pos yamlfile.Pos

	// It matches a test if all of these that are given hold.
	Filter   []string `yaml:"filter"`
	Marker   string   `yaml:"marker"`
	Tool     []string `yaml:"tool"`
	GPUModel []string `yaml:"gpu-model"`

	Timeout     *Duration      `yaml:"timeout"`
	Args        yamlfile.Words `yaml:"args"`
	Env         Env            `yaml:"env"`
	Skip        *string        `yaml:"skip"`
	SkipTools   []string       `yaml:"skip-tools"`
	KeepPools   bool           `yaml:"keep-pools"`
	Guard       *bool          `yaml:"guard"`
	ExpectFault bool           `yaml:"expect-fault"`
	GPU         *GPURequest    `yaml:"gpu"`
	Lock        []string       `yaml:"lock"`
	Serial      *bool          `yaml:"serial"`
	Retries     *int           `yaml:"retries"`
	Isolate     Isolation      `yaml:"isolate"`
	Ranks       RankCount      `yaml:"ranks"`
	ToolArgs    yamlfile.Words `yaml:"tool-args"`
	XFail       *string        `yaml:"xfail"`

	Link    string `yaml:"link"`
	Expires string `yaml:"expires"` // the last day on which it applies
}

// loadOverrides adds the overrides of files that hold nothing else.
func (f *File) loadOverrides(paths []string) error {
	for _, path := range paths {
		var more struct {
			Overrides []Override `yaml:"overrides"`
		}
		err := yamlfile.Load(path, &more)
		if err == nil {
			err = checkOverrides(more.Overrides)
		}
		if err != nil {
			return fmt.Errorf("--overrides: %w", err)
		}
		f.Overrides = append(f.Overrides, more.Overrides...)
	}
	return nil
}

func checkOverrides(overrides []Override) error {
	var errs []error
	for _, o := range overrides {
		if err := o.check(); err != nil {
			errs = append(errs, o.Pos.Errorf("override: %w", err))
		}
	}
	return errors.Join(errs...)
}

func (o Override) check() error {
	switch {
	case len(o.Filter)+len(o.Tool)+len(o.GPUModel) == 0 && strings.TrimSpace(o.Marker) == "", slices.Contains(o.Filter, ""):
		return errors.New(`it needs a filter, a marker, a tool or a gpu-model; the filter "*" matches every test`)
	case isEmptied(o.Filter), isEmptied(o.Tool), isEmptied(o.GPUModel):
		// Taking the last test off a list must not put all the others on it.
		return errors.New("its filter, tool or gpu-model is an empty list; remove the override, or that key if it is to match more")
	case slices.Contains(o.GPUModel, ""):
		return errors.New("gpu-model takes a part of a GPU's name, such as H100")
	case o.Skip != nil && !isReason(*o.Skip):
		return errors.New("skip takes the reason for skipping")
	case o.XFail != nil && !isReason(strings.TrimSpace(*o.XFail)):
		return errors.New("xfail takes the reason why the tests fail")
	case o.XFail != nil && o.Skip != nil:
		return errors.New("it has both xfail, which runs the tests, and skip, which does not; keep one")
	}
	if _, err := time.Parse(time.DateOnly, o.Expires); err != nil && o.Expires != "" {
		return fmt.Errorf("expires: %q is not a date such as 2027-06-30", o.Expires)
	}
	for _, tool := range ToolNames() {
		if err := checkers.All.CheckArgs(tool, o.ToolArgs); err != nil && o.SuitsTool(tool) {
			return fmt.Errorf("tool-args: %w", err)
		}
	}
	if _, err := filter.ParseExpr(o.Marker); err != nil {
		return fmt.Errorf("marker: %w", err)
	}
	return cmp.Or(checkTools(o.Tool...), checkTools(o.SkipTools...), checkLocks(o.Lock), o.Env.check())
}

// isEmptied reports whether a list's key is in the file, with nothing under it.
func isEmptied(list []string) bool { return list != nil && len(list) == 0 }

// isReason tells a reason from a mere "true".
func isReason(text string) bool {
	_, err := yamlfile.ParseBool(text)
	return err != nil && text != ""
}

func checkLocks(names []string) error {
	for _, name := range names {
		if name == "" || name == "true" || name == "false" {
			return errors.New("lock takes a name for what the tests can't share, such as database")
		}
	}
	return nil
}

// Expired reports whether the override's last day is past.
func (o Override) Expired(today time.Time) bool {
	return o.Expires != "" && o.Expires < today.Format(time.DateOnly)
}

// SuitsTool reports whether the override is for tests under this tool, which may be none.
func (o Override) SuitsTool(tool string) bool {
	return len(o.Tool) == 0 || slices.Contains(o.Tool, tool)
}

// SuitsGPUs reports whether the override is for a run on GPUs with these names.
// A model matches whole words of a name, so that A10 is not A100.
func (o Override) SuitsGPUs(names []string) bool {
	words := func(text string) string { return " " + strings.ReplaceAll(strings.ToLower(text), "-", " ") + " " }
	return len(o.GPUModel) == 0 || slices.ContainsFunc(o.GPUModel, func(model string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return filter.Glob("*"+words(model)+"*", words(name)) })
	})
}
