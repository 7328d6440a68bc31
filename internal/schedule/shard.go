package schedule

import "slices"

// Divide assigns each weight to one of n shards, numbered from 0, so that their
// sums are nearly equal: heaviest first, each to the lightest shard. Equal
// inputs give equal results on every machine.
func Divide(weights []int64, n int) []int {
	shards, sums := make([]int, len(weights)), make([]int64, n)
	for _, i := range descending(weights) {
		shards[i] = slices.Index(sums, slices.Min(sums))
		sums[shards[i]] += weights[i]
	}
	return shards
}
