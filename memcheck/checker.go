package memcheck

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	checkerName = "sanitizer"

	// jobsPerGPU is high because a checked process spends most of its time on the host.
	jobsPerGPU = 12
	// firstLimit is the print limit until a test is known to need more. Each report
	// takes a millisecond, and one bad kernel makes a report for every thread.
	firstLimit = 500
)

//go:embed builtin.yaml
var builtinRules []byte

var tools = check.Tools{
	newTool("memcheck", 10, check.NamesFaults, 0),
	newTool("racecheck", 30, 0, check.SharedMemory),
	newTool("initcheck", 10, check.FindsUninitialized, 0),
	newTool("synccheck", 10, 0, 0),
}

func newTool(name string, slowdown float64, role check.Role, onlyWith check.Trait) check.Tool {
	return check.Tool{
		Name: name, Role: role, OnlyWith: onlyWith, Env: []string{"CORDON_SANITIZER_TOOL=" + name},
		PoolsOff: true, Slowdown: slowdown, JobsPerGPU: jobsPerGPU,
	}
}

// Checker returns the sanitizer's row in cordon's table of checkers.
func Checker() check.Checker {
	c := check.Checker{
		Name: checkerName, External: true, Tools: tools, BuiltinRules: builtinRules,
		Find: findInstalled, CheckArgs: CheckArgs, ReadLog: readSavedLog, ImportRules: Import,
	}
	for _, s := range shapes {
		c.Kinds = append(c.Kinds, check.Kind{Name: s.kind, Site: s.where})
	}
	return c
}

func readSavedLog(log io.Reader, tool string) (check.Report, error) {
	r, err := Read(log, tool)
	nameAssertsByLauncher(r.Findings)
	unchecked := r.Unchecked()
	if unchecked == "" && r.Crashed {
		unchecked = "the program crashed, so the rest of it went unchecked"
	}
	return check.Report{Findings: r.Findings, Unchecked: unchecked, Absent: !r.present}, err
}

// installed is the sanitizer as one run uses it.
type installed struct {
	*Sanitizer
	settings check.Settings
}

var _ check.Prover = installed{}

func findInstalled(ctx context.Context, settings check.Settings) (check.Installed, error) {
	s, err := Find(ctx, settings.Paths[checkerName])
	if err != nil {
		return nil, err
	}
	return installed{s, settings}, nil
}

func (s installed) String() string { return s.Path + ", version " + s.Version }

func (s installed) Describe(info *result.Info) { info.Sanitizer = s.Version }

func (s installed) ForbidsFork() string {
	if s.settings.LeakCheck {
		return "leaks are only reported at the sanitizer's end"
	}
	return ""
}

func (s installed) Watch(tool string, c result.Conditions, scratch string) check.Watch {
	limit := s.settings.MaxReports
	if !c.Options.Has(result.AllReports) {
		limit = min(limit, firstLimit)
	}
	return newWatch(s.Sanitizer, scratch, Options{
		Tool:        tool,
		PrintLimit:  limit,
		LeakCheck:   s.settings.LeakCheck && c.ToolName == "", // not where cordon chose the tool
		Workers:     max(1, runtime.NumCPU()/s.settings.Jobs),
		SkipKernels: c.SkipKernels,
		Args:        lastOfEach(slices.Concat(s.settings.Args[tool], c.ToolArgs)),
	})
}

func (s installed) Prove(selfTest check.SelfTest) error {
	e, err := selfTest.Under(newWatch(s.Sanitizer, selfTest.Scratch, Options{Tool: "memcheck", PrintLimit: firstLimit}))
	if err != nil {
		return fmt.Errorf("run the self-test under %s: %w", s.Path, err)
	}
	caught := slices.ContainsFunc(e.Attempt.Findings, func(f result.Finding) bool {
		return f.Kind == "invalid-write" && f.Kernel == selfTest.Kernel
	})
	if !caught || e.Attempt.Unchecked != "" {
		return fmt.Errorf("%s missed a planted overrun on %s, so it would pass any test: %s; use a sanitizer that fits the driver and the GPU (--sanitizer)",
			s.Path, selfTest.GPU, cmp.Or(e.Attempt.Unchecked, strings.TrimSpace(e.Output), "it reported nothing"))
	}
	return nil
}
