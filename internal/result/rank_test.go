package result

import "testing"

func TestNameRanks(t *testing.T) {
	for want, ranks := range map[string][]int{
		"": nil, "rank 1": {1}, "ranks 0, 1": {0, 1}, "ranks 0-3, 6, 8, 9": {0, 1, 2, 3, 6, 8, 9},
	} {
		if got := NameRanks(ranks); got != want {
			t.Errorf("NameRanks(%v) = %q, want %q", ranks, got, want)
		}
	}
}
