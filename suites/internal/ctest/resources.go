package ctest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

const resourcePrefix = "CTEST_RESOURCE_GROUP_"

// percent is the slots of a GPU in rapids-cmake, and so in any tree that does
// not say otherwise.
const percent = 100

// resourceGroup is what one of an entry's processes asks for.
type resourceGroup struct {
	Requirements []struct {
		Type  string `json:".type"`
		Slots int
	}
}

// allocation is a requirement that one of an entry's GPUs meets.
type allocation struct {
	resource string
	slots    int
	gpu      int // an index into Needs.GPUs
}

func isGPU(resource string) bool { return strings.Contains(resource, "gpu") }

// gpuSlots returns the slots of a GPU by the tree's CTEST_RESOURCE_SPEC_FILE,
// or 0 if it has none.
func (c *tree) gpuSlots() (slots int) {
	script, _ := os.ReadFile(filepath.Join(c.folder, ctestFile))
	file := cmp.Or(string(submatch(`(?m)^set\(CTEST_RESOURCE_SPEC_FILE "(.+)"\)`, script)), c.cached("CTEST_RESOURCE_SPEC_FILE"))
	var spec struct {
		Local []map[string][]struct{ Slots *int }
	}
	if data, err := os.ReadFile(framework.Resolve(c.folder, file)); err != nil || json.Unmarshal(data, &spec) != nil {
		return 0
	}
	for _, resources := range spec.Local {
		for resource, devices := range resources {
			for _, d := range devices {
				if isGPU(resource) {
					one := 1 // ctest's default
					slots = max(slots, *cmp.Or(d.Slots, &one))
				}
			}
		}
	}
	return slots
}

// allocate turns the groups' requirements into shares of GPUs. Where the tree
// says how many slots a GPU has, they share one as far as they fit, as the
// ranks of an MPI test do under ctest. Otherwise each has its own, which is
// what rapids-cmake's GPUS means.
func allocate(groups []resourceGroup, gpuSlots int) (devices [][]allocation, shares []float64) {
	var used []int
	devices = make([][]allocation, len(groups))
	for i, group := range groups {
		for _, r := range group.Requirements {
			if !isGPU(r.Type) {
				continue
			}
			gpu := slices.IndexFunc(used, func(slots int) bool { return slots+r.Slots <= gpuSlots })
			if gpu < 0 {
				gpu, used = len(used), append(used, 0)
			}
			used[gpu] += r.Slots
			devices[i] = append(devices[i], allocation{r.Type, r.Slots, gpu})
		}
	}
	for _, slots := range used {
		shares = append(shares, min(1, float64(slots)/float64(cmp.Or(gpuSlots, percent))))
	}
	return devices, shares
}

// resourceEnv tells a process of its GPUs as ctest does. With none to give it
// says nothing, as ctest without a resource file.
func resourceEnv(devices [][]allocation, gpus []int) (env []string) {
	if len(gpus) == 0 || len(slices.Concat(devices...)) == 0 {
		return nil
	}
	env = append(env, fmt.Sprintf("%sCOUNT=%d", resourcePrefix, len(devices)))
	for i, group := range devices {
		var resources []string
		ids := map[string][]string{}
		for _, a := range group {
			if ids[a.resource] == nil {
				resources = append(resources, a.resource)
			}
			// The config may have granted fewer GPUs than the entry asks for.
			ids[a.resource] = append(ids[a.resource], fmt.Sprintf("id:%d,slots:%d", gpus[a.gpu%len(gpus)], a.slots))
		}
		env = append(env, fmt.Sprintf("%s%d=%s", resourcePrefix, i, strings.Join(resources, ",")))
		for _, r := range resources {
			env = append(env, fmt.Sprintf("%s%d_%s=%s", resourcePrefix, i, strings.ToUpper(r), strings.Join(ids[r], ";")))
		}
	}
	return env
}
