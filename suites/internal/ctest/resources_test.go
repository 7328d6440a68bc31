package ctest

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// FuzzResourceGroups checks that a process is told of every slot that it asked
// for, and that no two groups are put on a GPU that can't hold both.
func FuzzResourceGroups(f *testing.F) {
	f.Add([]byte{2, 2, 2}, uint8(4))
	f.Add([]byte{15, 100, 200}, uint8(0))
	f.Fuzz(func(t *testing.T, slots []byte, capacity uint8) {
		groups := make([]resourceGroup, len(slots))
		for i, n := range slots {
			if err := json.Unmarshal(fmt.Appendf(nil, `{"requirements": [{".type": "cores", "slots": 1}, {".type": "gpus", "slots": %d}]}`, int(n)+1), &groups[i]); err != nil {
				t.Fatal(err)
			}
		}
		e, file := &entry{properties: properties{Groups: groups}}, (*resourceFile)(nil)
		if capacity > 0 {
			file = &resourceFile{units: map[string][]unit{"gpus": slices.Repeat([]unit{{Slots: new(int(capacity))}}, 4), "cores": {{Slots: new(1000)}}}}
		}
		if e.provide(file, 2) != nil {
			return
		}
		for _, share := range e.needs.GPUs {
			if share <= 0 || share > 1 {
				t.Errorf("a share is %v", share)
			}
		}
		env, used := e.resourceEnv(framework.Launch{GPUs: upTo(len(e.needs.GPUs))}), make([]int, len(e.needs.GPUs))
		for i, n := range slots {
			var gpu, told int
			value, _ := framework.Lookup(env, fmt.Sprintf("%s%d_GPUS", resourcePrefix, i))
			if _, err := fmt.Sscanf(value, "id:%d,slots:%d", &gpu, &told); err != nil || told != int(n)+1 {
				t.Fatalf("group %d asked for %d, and is told %q", i, int(n)+1, value)
			}
			if used[gpu] += told; used[gpu] > max(told, int(capacity)) {
				t.Errorf("GPU %d has %d slots, and gives %d", gpu, capacity, used[gpu])
			}
		}
	})
}
