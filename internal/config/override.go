package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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

	Timeout     *Duration         `yaml:"timeout"`
	Env         map[string]string `yaml:"env"`
	Skip        *string           `yaml:"skip"`
	SkipTools   []string          `yaml:"skip-tools"`
	KeepPools   bool              `yaml:"keep-pools"`
	Guard       *bool             `yaml:"guard"`
	ExpectFault bool              `yaml:"expect-fault"`
	GPU         *GPURequest       `yaml:"gpu"`
	Lock        []string          `yaml:"lock"`
	Serial      *bool             `yaml:"serial"`
	Retries     *int              `yaml:"retries"`
	Isolate     Isolation         `yaml:"isolate"`
}

func (o Override) check() error {
	switch {
	case len(o.Filter)+len(o.Tool)+len(o.GPUModel) == 0 && strings.TrimSpace(o.Marker) == "", slices.Contains(o.Filter, ""):
		return errors.New(`it needs a filter, a marker, a tool or a gpu-model; the filter "*" matches every test`)
	case slices.Contains(o.GPUModel, ""):
		return errors.New("gpu-model takes a part of a GPU's name, such as H100")
	case o.Skip != nil:
		if _, err := yamlfile.ParseBool(*o.Skip); err == nil || *o.Skip == "" {
			return errors.New("skip takes the reason for skipping")
		}
	}
	if _, err := filter.ParseExpr(o.Marker); err != nil {
		return fmt.Errorf("marker: %w", err)
	}
	return cmp.Or(checkTools(o.Tool...), checkTools(o.SkipTools...), checkLocks(o.Lock), checkVariables("env", o.Env))
}

func checkLocks(names []string) error {
	for _, name := range names {
		if name == "" || name == "true" || name == "false" {
			return errors.New("lock takes a name for what the tests can't share, such as database")
		}
	}
	return nil
}

// SuitsGPUs reports whether the override is for a run on GPUs with these names.
// A model matches whole words of a name, so that A10 is not A100.
func (o Override) SuitsGPUs(names []string) bool {
	words := func(text string) string { return " " + strings.ReplaceAll(strings.ToLower(text), "-", " ") + " " }
	return len(o.GPUModel) == 0 || slices.ContainsFunc(o.GPUModel, func(model string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return filter.Glob("*"+words(model)+"*", words(name)) })
	})
}
