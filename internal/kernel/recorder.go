package kernel

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/kernel/fingerprint"
	"github.com/cordon-ci/cordon/internal/preload"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

const name = "kernels"

// Checker returns the recorder's row in the table of checkers. It finds no bugs. It
// records wherever the host checker has preloaded the library anyway, and where an attempt asks for it.
func Checker(host check.Checker) check.Checker {
	joins := func(c result.Conditions) bool { return c.Changes.Has(result.Recorded) || len(host.Watching(c)) > 0 }
	return check.Checker{
		Name: name, Tools: []check.Tool{{Name: name, Joins: joins}},
		Find: func(_ context.Context, s check.Settings) (check.Installed, error) {
			library, err := preload.Library(s.Scratch)
			return &Recorder{library: library, owner: newOwner(s.Root, s.OwnKernels)}, err
		},
	}
}

// Recorder records the launches of a run's processes.
type Recorder struct {
	library string
	owner   owner
	images  cache[image, map[string]fingerprint.Kernel]
	kernels cache[sighting, *result.Kernel]
	owned   cache[object, bool] // each program and library that was loaded
}

func (r *Recorder) String() string { return r.library }

// Describe adds nothing to a run's header.
func (r *Recorder) Describe(*result.Info) {}

// ForbidsFork never does: each child has a log of its own.
func (r *Recorder) ForbidsFork() string { return "" }

// Watch returns the recording of one process, with its children.
func (r *Recorder) Watch(_ string, _ result.Conditions, scratch string) check.Watch {
	return watch{r, filepath.Join(scratch, name)}
}

type watch struct {
	*Recorder
	folder string
}

func (w watch) Prepare(c isolate.Command) (isolate.Command, error) {
	c.Env = preload.Environ(c.Env, w.library, "CORDON_KERNELS_FOLDER="+w.folder, "CORDON_KERNELS_VENDOR="+strings.Join(vendorLibraries, ":")+":")
	if err := os.Mkdir(w.folder, 0o700); err != nil {
		return c, err
	}
	return c, os.WriteFile(filepath.Join(w.folder, logName), make([]byte, headerSize), 0o600)
}

func (w watch) Read(e *check.Evidence) { e.Attempt.Recording = w.read(w.folder) }

// Launched sums up the recordings of a test's attempts, and returns the kernels that
// they speak of. The record is complete if one of them saw the test come to its verdict.
func Launched(r result.Result) (launched *result.Launched, kernels []*result.Kernel) {
	launched = &result.Launched{Kernels: []result.Use{}, Incomplete: "it ran without cordon's library"}
	place := map[string]int{}
	for _, a := range r.Attempts {
		if a.Recording == nil {
			continue
		}
		if a.Void == "" && (a.Status == r.Status || r.Status != result.Passed) && launched.Incomplete != "" {
			launched.Incomplete = whyIncomplete(a.Recording)
		}
		launched.SharedProcess = launched.SharedProcess || a.Shared()
		for _, period := range a.Recording.Periods {
			launched.Asynchronous = launched.Asynchronous || period.Asynchronous
			for _, l := range period.Launches {
				if _, seen := place[l.Kernel.ID]; !seen {
					place[l.Kernel.ID] = len(kernels)
					kernels, launched.Kernels = append(kernels, l.Kernel), append(launched.Kernels, result.Use{Kernel: l.Kernel.ID})
				}
				if use := &launched.Kernels[place[l.Kernel.ID]]; l.Kernel.Own && !slices.Contains(use.Launches, l.Launch) && len(use.Launches) < maxLaunches {
					use.Launches = append(use.Launches, l.Launch)
				}
			}
		}
	}
	return launched, kernels
}

func whyIncomplete(r *result.Recording) string {
	if r.Has(func(p result.Period) bool { return p.Unknown }) {
		return "it launched a kernel that was loaded out of cordon's sight"
	}
	return r.Incomplete
}

// maxLaunches is how many ways to launch a kernel are kept for a test. The library logs half as many for a process.
const maxLaunches = 32
