package ctest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/schedule"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

const resourcePrefix = "CTEST_RESOURCE_GROUP_"

// percent is the slots of a GPU in rapids-cmake, and so in any tree that has no
// fixed resource file to say otherwise.
const percent = 100

// resourceGroup is what one of an entry's processes asks for.
type resourceGroup struct {
	Requirements []struct {
		Type  string `json:".type"`
		Slots int
	}
}

func isGPU(resource string) bool { return strings.Contains(resource, "gpu") }

// amountsOf returns the slots that the groups ask of each type, in their order.
func amountsOf(groups []resourceGroup) map[string][]int {
	amounts := map[string][]int{}
	for _, group := range groups {
		for _, r := range group.Requirements {
			amounts[r.Type] = append(amounts[r.Type], r.Slots)
		}
	}
	return amounts
}

// supply is where an entry's amounts of one type come from.
type supply struct {
	units  []int  // for each amount, an index into named or else into Needs.GPUs
	named  []unit // the type's units, unless they are the run's GPUs
	demand int    // in that case, its place in Needs.Demands
}

// provide works out how the entry gets its resources, in a run of so many GPUs. Those
// are cordon's to give out. Any other resource comes from the file, which may be nil.
func (e *entry) provide(file *resourceFile, gpus int) error {
	amounts := amountsOf(e.Groups)
	e.supplies, e.needs.GPUs, e.needs.Demands = map[string]supply{}, nil, nil
	e.hasResourceFile = file != nil
	e.needs.GPUsBind = len(amounts) > 0 && (file != nil || e.generator != nil)
	for _, resource := range slices.Sorted(maps.Keys(amounts)) {
		wanted := amounts[resource]
		// A generator sees only the one GPU that cordon gives it, so its file can't count them.
		if uncounted := file == nil || e.generator != nil && gpus > 0; uncounted && isGPU(resource) {
			e.takeGPUs(resource, wanted, slices.Repeat([]int{percent}, len(wanted)), upTo(len(wanted)))
			continue
		} else if file == nil {
			continue
		}
		slots := file.slots(resource)
		units := schedule.Pack(slots, wanted)
		switch {
		case units == nil:
			return fmt.Errorf("it asks for slots %v of %s, and %s has only %v", wanted, resource, file.path, slots)
		case isGPU(resource) && gpus > 0:
			slots, units = onFewest(slots, wanted, gpus)
			e.takeGPUs(resource, wanted, slots, units)
		default:
			e.supplies[resource] = supply{units: units, named: file.units[resource], demand: len(e.needs.Demands)}
			stock := schedule.Stock{Name: file.path + ": " + resource, Units: slots}
			e.needs.Demands = append(e.needs.Demands, schedule.Demand{Stock: stock, Amounts: wanted})
		}
	}
	return nil
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// onFewest packs amounts that fit in the slots into as many of the largest units as the
// run has GPUs, or else into as few more as will do.
func onFewest(slots, amounts []int, gpus int) (largestFirst, units []int) {
	largestFirst = slices.Sorted(slices.Values(slots))
	slices.Reverse(largestFirst)
	for n := min(gpus, len(slots)); units == nil && n <= len(slots); n++ {
		units = schedule.Pack(largestFirst[:n], amounts)
	}
	return largestFirst, units
}

// takeGPUs adds to the entry's needs a share of a GPU for each unit that gives it an amount.
func (e *entry) takeGPUs(resource string, amounts, slots, units []int) {
	var s supply
	first, used := len(e.needs.GPUs), make([]int, slices.Max(units)+1)
	for i, unit := range units {
		used[unit] += amounts[i]
		s.units = append(s.units, first+unit)
	}
	for unit, taken := range used {
		e.needs.GPUs = append(e.needs.GPUs, min(1, float64(taken)/float64(max(1, slots[unit]))))
	}
	e.supplies[resource] = s
}

// awaitsResourceFile reports whether the entry asks for something that only its generator can give.
func (e *entry) awaitsResourceFile(gpus int) bool {
	notOurs := func(resource string) bool { return gpus == 0 || !isGPU(resource) }
	return e.generator != nil && e.generator.Generates != "" && slices.ContainsFunc(slices.Collect(maps.Keys(amountsOf(e.Groups))), notOurs)
}

// id returns the name of the unit that gives a process its amount number i, if it has one.
func (s supply) id(i int, l framework.Launch) (id string, given bool) {
	switch {
	case s.named != nil && l.Units != nil:
		return s.named[l.Units[s.demand][i]].ID, true
	case s.named != nil: // it runs by itself, as under a debugger
		return s.named[s.units[i]].ID, true
	case s.units == nil || len(l.GPUs) == 0:
		return "", false
	}
	// It may have been granted fewer GPUs than it asks for.
	return strconv.Itoa(l.GPUs[s.units[i]%len(l.GPUs)]), true
}

// resourceEnv tells a process of its resources as ctest does. If it can be given
// none, it is told nothing, as by a ctest that has no resource file.
func (e *entry) resourceEnv(l framework.Launch) (env []string) {
	told, some := map[string]int{}, false
	for i, group := range e.Groups {
		given := map[string][]string{}
		for _, r := range group.Requirements {
			if id, ok := e.supplies[r.Type].id(told[r.Type], l); ok {
				given[r.Type], some = append(given[r.Type], fmt.Sprintf("id:%s,slots:%d", id, r.Slots)), true
			}
			told[r.Type]++
		}
		resources := slices.Sorted(maps.Keys(given))
		env = append(env, fmt.Sprintf("%s%d=%s", resourcePrefix, i, strings.Join(resources, ",")))
		for _, r := range resources {
			env = append(env, fmt.Sprintf("%s%d_%s=%s", resourcePrefix, i, strings.ToUpper(r), strings.Join(given[r], ";")))
		}
	}
	if toldOfNone := e.hasResourceFile && len(e.Groups) == 0; !some && !toldOfNone {
		return nil
	}
	return append([]string{fmt.Sprintf("%sCOUNT=%d", resourcePrefix, len(e.Groups))}, env...)
}
