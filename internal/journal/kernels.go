package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

func (r *Record) addKernels(kernels []result.Kernel) {
	if r.hasKernel == nil {
		r.hasKernel = map[string]bool{}
	}
	for _, k := range kernels {
		r.hasKernel[k.ID] = true
	}
	r.run.Kernels = append(r.run.Kernels, kernels...)
}

// HasKernel reports whether an event has described the kernel with this id.
func (r *Record) HasKernel(id string) bool { return r.hasKernel[id] }

// Kernels returns what is known of the run's kernels so far.
func (r *Record) Kernels() []result.Kernel { return result.KernelsOf(r.run.Kernels, r.Results) }

// Duration returns how long the run's tries took that have ended.
func (r *Record) Duration() time.Duration { return r.run.Duration.Duration() }

// LastWithKernels returns the folder of the latest run here that recorded kernels, or "".
// One that ran all its tests comes before any that ran a selection.
func LastWithKernels() (narrowed string) {
	entries, _ := os.ReadDir(runsDir())
	var dirs []string
	for _, e := range entries {
		dirs = append(dirs, filepath.Join(runsDir(), e.Name()))
	}
	if last, err := Last(); err == nil {
		dirs = append(dirs, last)
	}
	for _, dir := range slices.Backward(dirs) {
		switch run, err := Load(dir); {
		case err != nil || len(run.Kernels) == 0:
		case run.Deselected == 0 && run.Counts()[result.NotRun] == 0:
			return dir
		case narrowed == "":
			narrowed = dir
		}
	}
	return narrowed
}
