package guard

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/preload"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

const name = "guard"

// The kinds of finding that the guard makes by itself, where no sanitizer sees the
// bug. A fault does not say whether it was a read or a write.
const (
	kindIllegalAccess = "illegal-access"
	kindPaddingWrite  = "padding-write"
	kindUnwrittenRead = "uninitialized-shared"
)

// Checker returns the guard's row in the table of checkers.
func Checker() check.Checker {
	return check.Checker{
		Name: name, Changes: changes,
		Tools: []check.Tool{{
			Name: name, Joins: func(c result.Conditions) bool { return c.Changes.Has(guarded) },
			PoolsOff: true, PoolsEnv: PoolsEnv,
		}},
		Kinds: []check.Kind{
			{Name: kindIllegalAccess, Site: check.KillsKernel},
			{Name: kindPaddingWrite, Site: check.InKernel},
			{Name: kindUnwrittenRead, Site: check.InKernel},
		},
		Find: func(_ context.Context, s check.Settings) (check.Installed, error) {
			library, err := preload.Library(s.Scratch)
			return installed{library}, err
		},
	}
}

type installed struct{ library string }

var _ check.Prover = installed{}

func (g installed) String() string        { return g.library }
func (g installed) Describe(*result.Info) {}
func (g installed) ForbidsFork() string   { return "" }

func (g installed) Watch(_ string, c result.Conditions, scratch string) check.Watch {
	o := Options{EachLaunch: c.Options.Has(result.Blocking), Aligned: !c.Changes.Has(tightAlignment), NoFill: !c.Changes.Has(sharedFill)}
	if c.Purpose == result.Probe && !c.Changes.Has(result.Batch) {
		o.FillOnly = c.Only
	}
	return g.watch(scratch, o)
}

func (g installed) watch(scratch string, o Options) watch {
	return watch{library: g.library, records: filepath.Join(scratch, name), options: o}
}

func (g installed) Prove(selfTest check.SelfTest) error {
	w := g.watch(selfTest.Scratch, SelfTestOptions)
	e, err := selfTest.Under(w)
	if err != nil {
		return fmt.Errorf("run the guard's self-test: %w", err)
	}
	record, err := Read(w.records)
	if err != nil {
		return err
	}
	if why := whyUnproved(record); why != "" {
		cannot := &check.CannotWork{Reason: fmt.Sprintf("it does not work on %s: %s", selfTest.GPU, why)}
		if output := strings.TrimSpace(e.Output); output != "" {
			cannot.Detail = "its self-test printed: " + output
		}
		return cannot
	}
	return nil
}

// watch is the guard's part in one process.
type watch struct {
	library, records string
	options          Options
}

var _ check.StreamWatch = watch{}

func (w watch) Prepare(c isolate.Command) (isolate.Command, error) {
	c.Env = Environ(c.Env, w.library, w.records, w.options)
	return c, os.Mkdir(w.records, 0o700)
}

func (w watch) SeveralStreams() bool {
	r, err := Read(w.records)
	return err == nil && r.SeveralStreams && len(r.Trips) == 0
}

func (w watch) Read(e *check.Evidence) {
	r, err := Read(w.records)
	if err != nil {
		e.Add(check.Report{Unchecked: err.Error()})
		return
	}
	seen := &result.Screening{
		Loaded: r.Loaded, Synchronised: r.Processes > 0 && r.NoExitCheck+r.Unguarded[DeepBinding] == 0, Allocations: r.Guarded,
		SeveralStreams: r.SeveralStreams, Hindered: r.IPCRefused || r.OutOfMemory,
		Unfaithful: result.SetOf(r.Unfaithful...), Filled: r.Filled, Pooled: r.Pooled, PoolSwitch: r.PoolSwitch(),
	}
	seen.Unguarded = map[string]int{string(Variable): kernelsWithVariables(e.Attempt.Recording)}
	for reason, n := range r.Unguarded {
		seen.Unguarded[string(reason)] = max(n, seen.Unguarded[string(reason)])
	}
	maps.DeleteFunc(seen.Unguarded, func(_ string, n int) bool { return n == 0 })
	for _, trip := range r.Trips {
		if fault, ok := trip.(Fault); ok && fault.Error == deviceAssert {
			e.Attempt.Fault = result.AssertFault
		} else {
			seen.Trips = append(seen.Trips, result.Trip{Kind: w.kindOf(trip), Text: trip.String()})
		}
	}
	e.Attempt.Signs.Put(result.RefusedMemory, r.OutOfMemory)
	if e.Attempt.Screening = seen; w.options.EachLaunch {
		e.Add(check.Report{Findings: findings(r.Trips)})
	}
}

// kernelsWithVariables stands in for the number of __device__ variables that a process used.
// The library learns only of those that the host asks for.
func kernelsWithVariables(recording *result.Recording) int {
	if recording == nil {
		return 0
	}
	kernels := map[*result.Kernel]bool{}
	for _, period := range recording.Periods {
		for _, l := range period.Launches {
			if l.Kernel.Variables {
				kernels[l.Kernel] = true
			}
		}
	}
	return len(kernels)
}

// deviceAssert is the driver's code for the one fault that is no trip, since
// tests provoke it on purpose.
const deviceAssert = 710

func (w watch) kindOf(t Trip) result.TripKind {
	switch t := t.(type) {
	case Fault:
		if t.Error == MisalignedAddress && !w.options.Aligned {
			return result.TripMisaligned
		}
	case Damage:
		return result.TripDamage
	case FailedLaunch:
		return result.TripFailedLaunch
	}
	return result.TripFault
}

// findings returns the trips that can only be the program's doing. A misaligned
// access is not among them, as the guard aligns memory less than the driver does.
func findings(trips []Trip) []result.Finding {
	var folder finding.Folder
	for _, trip := range trips {
		f := &result.Finding{Tool: name, Count: 1, Summary: trip.String()}
		switch t := trip.(type) {
		case Damage:
			f.Kind, f.Kernel = kindPaddingWrite, t.Kernel
			f.Allocation = &result.Allocation{Size: t.Size, Offset: t.Offset}
		case Fault:
			if t.Error != IllegalAddress {
				continue
			}
			f.Kind, f.Kernel, f.Fatal = kindIllegalAccess, t.Kernel, true
		default:
			continue
		}
		folder.Add(demangled(f), len(f.Summary))
	}
	return folder.Findings()
}

// unwrittenRead is the bug of a test that fails only if shared memory is filled before these kernels.
func unwrittenRead(kernels []string) result.Finding {
	f := &result.Finding{Tool: name, Kind: kindUnwrittenRead, Count: 1, Summary: "the result depends on shared memory that the kernel has not written"}
	if len(kernels) == 1 {
		f.Kernel = kernels[0]
	} else {
		f.Summary = "the result depends on shared memory that one of the test's kernels has not written"
	}
	var folder finding.Folder
	folder.Add(demangled(f), len(f.Summary))
	return folder.Findings()[0]
}

// demangled gives a finding's kernel the name and the frame that a sanitizer would.
func demangled(f *result.Finding) *result.Finding {
	if f.Kernel != "" {
		f.Device = []result.Frame{{Func: symbol.WithoutParameters(f.Kernel)}}
		f.Kernel = symbol.Bare(f.Device[0].Func)
	}
	return f
}
