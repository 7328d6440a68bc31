package schedule

import (
	"cmp"
	"slices"
)

// Stock is a kind of resource that the user has described, such as licences. It comes
// in units, each of which has some slots.
type Stock struct {
	Name  string
	Units []int // the slots of each
}

// Demand asks a stock for some amounts of slots, each of them from one unit.
type Demand struct {
	Stock
	Amounts []int
}

// Pack returns for each amount the unit that is to give it, or nil if the free slots
// can't give them all. Amounts are spread over the units as far as they can be.
func Pack(free, amounts []int) (units []int) {
	free, units = slices.Clone(free), make([]int, len(amounts))
	order := descending(amounts)
	// Some inputs have very many ways to fail, and none that works is this hard to find.
	tries := 100_000
	var place func(rest []int) bool
	place = func(rest []int) bool {
		if len(rest) == 0 {
			return true
		}
		amount, tried := amounts[rest[0]], -1
		for _, unit := range descending(free) {
			if free[unit] < amount || free[unit] == tried || tries == 0 {
				continue
			}
			tried, units[rest[0]] = free[unit], unit
			free[unit] -= amount
			if tries--; place(rest[1:]) {
				return true
			}
			free[unit] += amount
		}
		return false
	}
	if !place(order) {
		return nil
	}
	return units
}

// descending returns the indexes of the values, from the largest to the smallest.
func descending[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// draw finds the units for each demand, among the stocks that no waiting job keeps.
// If it fails, the job keeps its stocks from those behind it.
func (r *Round) draw(demands []Demand) (units [][]int, ok bool) {
	for _, d := range demands {
		found := Pack(r.pool.freeSlots(d.Stock), d.Amounts)
		if found == nil || slices.Contains(r.stocks, d.Name) {
			r.stocks = append(r.stocks, d.Name)
			return nil, false
		}
		units = append(units, found)
	}
	return units, true
}

func (p *Pool) freeSlots(s Stock) []int {
	if p.stocks[s.Name] == nil {
		p.stocks[s.Name] = slices.Clone(s.Units)
	}
	return p.stocks[s.Name]
}
