package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// fitsSomehow tries every way to place the amounts.
func fitsSomehow(free, amounts []int) bool {
	for unit := range free {
		if len(amounts) > 0 && free[unit] >= amounts[0] {
			left := slices.Clone(free)
			if left[unit] -= amounts[0]; fitsSomehow(left, amounts[1:]) {
				return true
			}
		}
	}
	return len(amounts) == 0
}

func TestPackFindsAWayIfThereIsOne(t *testing.T) {
	numbers := func(most, largest int) (list []int) {
		for range 1 + rand.N(most) {
			list = append(list, 1+rand.N(largest))
		}
		return list
	}
	for range 5000 {
		free, amounts := numbers(4, 9), numbers(6, 5)
		units, left := Pack(free, amounts), slices.Clone(free)
		for i, unit := range units {
			left[unit] -= amounts[i]
		}
		if (units != nil) != fitsSomehow(free, amounts) || slices.Min(left) < 0 {
			t.Fatalf("%v of %v are packed as %v", amounts, free, units)
		}
	}
}

func TestAJobThatWaitsForAStockIsNotPassed(t *testing.T) {
	asking := func(amount int) Need { return Need{Demands: []Demand{{Stock{"licences", []int{2}}, []int{amount}}}} }
	pool := NewPool(4, nil)
	round := pool.Round()
	held, _ := round.Take(asking(1))
	_, large := round.Take(asking(2))
	_, small := round.Take(asking(1))
	if _, other := round.Take(Need{}); large || small || !other {
		t.Errorf("the large job starts: %v, the small one: %v, and one that needs no licence: %v", large, small, other)
	}
	pool.Release(held)
	if _, ok := pool.Round().Take(asking(2)); !ok {
		t.Error("the slots were not given back")
	}
}
