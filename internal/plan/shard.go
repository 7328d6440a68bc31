package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/schedule"
)

// shard keeps only the tests of this run's shard. The division depends on the
// ids and the timings file alone, so every machine arrives at the same one.
// A run that is resumed has had a shard already, which is otherwise nil.
func (p *Plan) shard(cfg *config.Resolved, had *result.Shard) error {
	if cfg.Shard.Count == 0 {
		return nil
	}
	weigh, err := readTimings(cfg.Timings)
	if err != nil {
		return fmt.Errorf("--timings: %w", err)
	}
	id := func(t *Test) string { return t.ID }
	// In a folder that shards share, one's clean-up would take away what another has set up.
	support := newSupport(p.Tests, func(t *Test) bool { return !cfg.Shard.SharesFolder || t.Case.Needs.Harmless })
	divided := support.without(p.Tests)
	link(divided)
	mine, digest := divide(divided, cfg.Shard, weigh, id)
	mine = support.neededBy(slices.DeleteFunc(divided, func(t *Test) bool { return !mine[t] }))
	if had != nil && had.Plan != digest {
		// Earlier releases repeated no fixture.
		link(p.Tests)
		if mineThen, digestThen := divide(p.Tests, cfg.Shard, weigh, id); had.Plan == digestThen {
			mine, digest = mineThen, digestThen
		}
		// The first also went by former ids, and let a suite's passes part.
		for _, pass := range passesOf(p.Tests) {
			linkPass(pass)
		}
		mineThen, digestThen := divide(p.Tests, cfg.Shard, weigh, func(t *Test) string { return t.former().ID })
		if had.Plan == digestThen {
			mine, digest = mineThen, digestThen
		}
	}
	p.Tests = slices.DeleteFunc(p.Tests, func(t *Test) bool { return !mine[t] })
	link(p.Tests)
	p.Shard = &result.Shard{Index: cfg.Shard.Index, Count: cfg.Shard.Count, Plan: digest}
	return nil
}

// divide returns the tests of one shard, and a digest of the whole division.
func divide(tests []*Test, which config.Shard, weigh func(*Test) int64, id func(*Test) string) (map[*Test]bool, string) {
	units := together(tests, id)
	weights := make([]int64, len(units))
	for i, unit := range units {
		for _, t := range unit {
			weights[i] += weigh(t)
		}
	}
	sum, mine := sha256.New(), map[*Test]bool{}
	for i, shard := range schedule.Divide(weights, which.Count) {
		for _, t := range units[i] {
			fmt.Fprintf(sum, "%d %q\n", shard, id(t))
			mine[t] = shard == which.Index-1
		}
	}
	return mine, fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// readTimings returns each test's weight in milliseconds. A test that the file
// lacks weighs what it did under another tool, or else the median.
func readTimings(path string) (func(*Test) int64, error) {
	byID, byBase := map[string]int64{}, map[string]int64{}
	if path != "" {
		earlier, err := result.ReadJSON(path)
		if err != nil {
			return nil, err
		}
		for _, t := range earlier.Tests {
			if t.Status != result.NotRun {
				ms := t.Duration.Duration().Milliseconds() + 1
				byID[t.ID], byBase[result.Test{ID: t.ID, Tool: t.Tool}.BaseID()] = ms, ms
			}
		}
	}
	median := int64(1)
	if sorted := slices.Sorted(maps.Values(byID)); len(sorted) > 0 {
		median = sorted[len(sorted)/2]
	}
	return func(t *Test) int64 {
		return cmp.Or(byID[t.ID], byBase[t.BaseID()], byID[t.former().ID], byBase[t.former().BaseID()], median)
	}, nil
}

// together groups the tests that wait for one another or share a file, which must
// share a shard. Groups and their members are in order of id.
func together(tests []*Test, id func(*Test) string) (units [][]*Test) {
	leader := map[*Test]*Test{}
	var find func(*Test) *Test
	find = func(t *Test) *Test {
		if leader[t] == nil {
			return t
		}
		leader[t] = find(leader[t])
		return leader[t]
	}
	join := func(a, b *Test) {
		if a, b = find(a), find(b); a != b {
			leader[a] = b
		}
	}
	joined := map[*Set]bool{}
	for _, t := range tests {
		if t.SharedFile != nil {
			join(t, t.SharedFile.Tests[0])
		}
		for _, set := range t.After {
			if join(t, set.Tests[0]); !joined[set] {
				joined[set] = true
				for _, member := range set.Tests {
					join(member, t)
				}
			}
		}
	}
	place := map[*Test]int{}
	for _, t := range slices.SortedFunc(slices.Values(tests), func(a, b *Test) int { return strings.Compare(id(a), id(b)) }) {
		i, ok := place[find(t)]
		if !ok {
			i, units = len(units), append(units, nil)
			place[find(t)] = i
		}
		units[i] = append(units[i], t)
	}
	return units
}
