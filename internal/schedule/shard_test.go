package schedule

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func shardSums(weights []int64, n int) []int64 {
	sums := make([]int64, n)
	for i, shard := range Divide(weights, n) {
		sums[shard] += weights[i]
	}
	return sums
}

func TestDivide(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.Int64Range(1, 1<<32), 0, 200).Draw(t, "weights")
		n := rapid.IntRange(1, 40).Draw(t, "shards")
		given := slices.Clone(weights)
		shards := Divide(weights, n)
		if len(shards) != len(weights) || !slices.Equal(given, weights) {
			t.Fatalf("%d shards for %d weights, which are now %v", len(shards), len(given), weights)
		}
		// Moving a test to the lightest shard never helps. That also leaves no
		// shard empty while another has two tests.
		sums := shardSums(weights, n)
		for i, shard := range shards {
			if sums[shard]-weights[i] > slices.Min(sums) {
				t.Fatalf("weight %d is in shard %d of %v", weights[i], shard, sums)
			}
		}
		other := shardSums(rapid.Permutation(weights).Draw(t, "order"), n)
		if !slices.Equal(sums, other) {
			t.Fatalf("the sums are %v, and in another order %v", sums, other)
		}
	})
}

// TestDivideFleet simulates 100,000 tests on 256 GPUs, a shard each. Lengths are
// log-normal around 2 s, up to the default timeout. docs/performance.md has its figures.
func TestDivideFleet(t *testing.T) {
	const tests, gpus, timeout = 100_000, 256, 600_000
	random := rand.New(rand.NewPCG(1, 2))
	actual := make([]int64, tests)
	for i := range actual {
		actual[i] = min(1+int64(2000*math.Exp(1.5*random.NormFloat64())), timeout)
	}
	excess := func(timing func(actual int64) int64) float64 {
		weights, sums, total := make([]int64, tests), make([]int64, gpus), int64(0)
		for i := range weights {
			weights[i] = timing(actual[i])
		}
		for i, shard := range Divide(weights, gpus) {
			sums[shard] += actual[i]
			total += actual[i]
		}
		return 100 * (float64(slices.Max(sums))*gpus/float64(total) - 1)
	}
	exact := excess(func(ms int64) int64 { return ms })
	rough := excess(func(ms int64) int64 { return 1 + int64(float64(ms)*(0.9+0.2*random.Float64())) })
	none := excess(func(int64) int64 { return 1 })
	t.Logf("the slowest shard is over the ideal by %.4f%% with exact timings, %.1f%% with each up to 10%% off, %.0f%% with none", exact, rough, none)
	if exact > 0.1 || rough > 5 {
		t.Error("that is more than 0.1% or 5%")
	}
}
