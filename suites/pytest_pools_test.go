package suites

import (
	"path/filepath"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestATestThatAsksAboutAPoolThatIsOffIsNoticed(t *testing.T) {
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	t.Setenv("TMPDIR", t.TempDir())
	path, err := filepath.Abs("testdata/pools/test_pools.py")
	if err != nil {
		t.Fatal(err)
	}
	cases := listTarget(t, path, Suite{Kind: "pytest", Args: []string{"-p", "no:cacheprovider"}})
	asked := func(tests ...string) (all [][]string) {
		for i := range tests {
			tests[i] = "test_pools.py::test_" + tests[i]
		}
		outcomes, output := cases.launch(t, nil, tests...)
		for _, o := range outcomes {
			if o.Status != result.Passed {
				t.Fatalf("%s: %s\n%s", o.Status, o.Message, output)
			}
			all = append(all, o.Details.BlindStatistics)
		}
		return all
	}
	wantEqual(t, "with pools on", asked("torch", "cupy"), [][]string{nil, nil})

	t.Setenv("CORDON_POOLS", "off")
	t.Setenv("CORDON_POOLS_STREAM_ORDERED", "1")
	torch := []string{"torch.cuda.memory_allocated"}
	wantEqual(t, "each for itself", asked("asks_nothing", "torch", "cupy", "jax", "own_check", "last"),
		[][]string{nil, torch, {"cupy.cuda.MemoryPool.used_bytes"}, {"jax.Device.memory_stats"}, torch, nil})
	wantEqual(t, "with a shared fixture", asked("asks_nothing", "shared_check", "last"), [][]string{torch, torch, torch})
}
