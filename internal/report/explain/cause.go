package explain

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// Group is the tests that failed for one reason. The first shows that reason best.
type Group struct {
	Cause string
	Tests []*result.Result
}

// Size returns the number of tests, of which one that ran under several tools is one.
func (g Group) Size() int {
	distinct := map[string]bool{}
	for _, r := range g.Tests {
		distinct[r.BaseID()] = true
	}
	return len(distinct)
}

// How much a cause says of the bug, from most to least.
const (
	namesKernel = iota
	isFinding
	isSymptom
)

func (g Group) depth() int {
	switch open := result.Open(g.Tests[0].Findings); {
	case len(open) > 0 && open[0].Kernel != "", strings.Contains(g.Cause, " in kernel "): // as the message of a hang has it
		return namesKernel
	case len(open) > 0:
		return isFinding
	}
	return isSymptom
}

// ByCause groups the tests that fail the run: first the groups that name a kernel, and then
// by size. If one tool found a test's bug, the test's failures under the tools that found
// nothing are put down to that bug. A test with no known cause is a group of its own.
func ByCause(run *result.Run) []Group {
	var found, others []*result.Result
	for i := range run.Tests {
		switch r := &run.Tests[i]; {
		case !run.Fails(r.Status):
		case len(result.Open(r.Findings)) > 0:
			found = append(found, r)
		default:
			others = append(others, r)
		}
	}
	var groups []Group
	index := map[string]int{}
	place := func(r *result.Result) int {
		at, seen := index[r.Cause]
		if !seen || r.Cause == "" {
			at, index[r.Cause] = len(groups), len(groups)
			groups = append(groups, Group{Cause: cmp.Or(FirstLine(r.Cause), Headline(r), string(r.Status))})
		}
		return at
	}
	groupOfBug := map[string]int{} // by a test's id without its tool
	for _, r := range found {
		at := place(r)
		groups[at].Tests, groupOfBug[r.BaseID()] = append(groups[at].Tests, r), at
	}
	for _, r := range others {
		at, explained := groupOfBug[r.BaseID()]
		if !explained {
			at = place(r)
		}
		groups[at].Tests = append(groups[at].Tests, r)
	}
	sizes := map[*result.Result]int{}
	for i, g := range groups {
		sizes[g.Tests[0]], groups[i].Cause = g.Size(), g.title()
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(a.depth()-b.depth(), sizes[b.Tests[0]]-sizes[a.Tests[0]])
	})
	return groups
}

// title is the cause or, if that is a check which just one test failed, what that test said of it.
func (g Group) title() string {
	r := g.Tests[0]
	if len(g.Tests) == 1 && r.FailedAt != nil && r.FailedAt.Check != "" && strings.HasSuffix(r.Cause, r.FailedAt.Check) {
		return FirstLine(r.Message)
	}
	return g.Cause
}

var (
	// leadingPlace begins a failure of a C++ framework, and each step of pytest's account of a failed import.
	leadingPlace = regexp.MustCompile(`(?m)^(\S+):(\d+): `)
	// dumpedFrame is a line of the stack that Python dumps at a crash or a hang, innermost first.
	dumpedFrame = regexp.MustCompile(`(?m)^  File "(.+)", line (\d+) in `)
)

// FailingLine returns the line at which a test failed or, if that is not known, the one that defines it.
func FailingLine(r *result.Result) (file string, line int) {
	if r.FailedAt != nil {
		return r.FailedAt.File, r.FailedAt.Line
	}
	places := leadingPlace.FindAllStringSubmatch(r.Message, -1)
	if r.Status == result.Crashed || r.Status == result.Timeout {
		const searched = 16 << 10 // bytes of the log
		places = append(places, dumpedFrame.FindAllStringSubmatch(ReadLog(r.Log, searched), -1)...)
	}
	for _, m := range places {
		if filepath.Base(m[1]) == filepath.Base(r.File) {
			line, _ = strconv.Atoi(m[2])
			return r.File, line
		}
	}
	return r.File, r.Line
}
