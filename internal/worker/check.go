package worker

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/memcheck"
)

// firstLimit is the print limit until a test is known to need more. Each report
// takes a millisecond, and one bad kernel makes a report for every thread.
const firstLimit = 500

// A shell tells of a signal by an exit code of signalBase plus its number.
const signalBase, lastSignal = 128, 64

// check is one run of the sanitizer.
type check struct {
	sanitizer  *memcheck.Sanitizer
	options    memcheck.Options
	statusFile string
}

func (x *Executor) newCheck(j Job, scratch string) *check {
	limit := x.Config.MaxReports
	if !j.AllReports {
		limit = min(limit, firstLimit)
	}
	return x.checkWith(memcheck.Options{
		Tool:        j.tool(),
		PrintLimit:  limit,
		LeakCheck:   x.Config.LeakCheck && j.Purpose != result.Diagnose,
		Workers:     max(1, runtime.NumCPU()/x.Jobs),
		SkipKernels: j.SkipKernels,
		Args:        x.Config.ToolSetup[j.tool()].Args,
	}, scratch)
}

func (x *Executor) checkWith(o memcheck.Options, scratch string) *check {
	o.LogFile = filepath.Join(scratch, "sanitizer.log")
	return &check{x.Sanitizer, o, filepath.Join(scratch, "status")}
}

// wrap puts a shell between the sanitizer and the program to record how that
// ended, since the sanitizer's own exit code can hide both a crash and an error.
func (k *check) wrap(c isolate.Command) isolate.Command {
	c.Args = slices.Concat(k.sanitizer.Command(k.options), []string{"/bin/sh", "-c", `"$@"; echo $? >"$0"`, k.statusFile}, c.Args)
	return c
}

// read reads the log from an offset, and returns where it ended.
func (k *check) read(offset int64) (memcheck.Report, int64) {
	f, err := os.Open(k.options.LogFile)
	if err != nil {
		return memcheck.Report{}, offset // no report at all
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	report, err := memcheck.Read(io.NewSectionReader(f, offset, size-offset), k.options.Tool)
	if err != nil {
		report.Problems = append(report.Problems, err.Error())
	}
	return report, size
}

// whole returns what the sanitizer left when it ended with this exit.
func (k *check) whole(exit isolate.Exit) ending {
	report, _ := k.read(0)
	e := ending{exit: exit, findings: report.Findings, unchecked: report.Unchecked(), overflow: report.Unprinted > 0}
	if e.overflow && k.options.PrintLimit > firstLimit {
		e.unchecked += "; raise --max-reports, or quiet a noisy kernel with action: skip-kernel"
	}
	text, _ := os.ReadFile(k.statusFile)
	switch code, err := strconv.Atoi(strings.TrimSpace(string(text))); {
	case err != nil:
		e.unchecked = cmp.Or(e.unchecked, fmt.Sprintf("the sanitizer ended (%s) before the program did", exit))
	case code > signalBase && code <= signalBase+lastSignal:
		e.exit = isolate.Exit{Signal: syscall.Signal(code - signalBase)}
	default:
		e.exit = isolate.Exit{Code: code}
	}
	return e
}

// excuse applies the rules and the baseline to a job's findings.
func (x *Executor) excuse(j Job, findings []result.Finding) []result.Finding {
	if len(findings) == 0 {
		return nil
	}
	var names [][]string
	for _, t := range j.Tests {
		names = append(names, t.Names())
	}
	x.Rules.Apply(findings, names...)
	if x.Known != nil {
		result.Compare(findings, x.Known, x.Config.OnlyNew)
	}
	return findings
}

// Canary proves that the sanitizer catches a planted overrun on this GPU.
func (x *Executor) Canary(ctx context.Context, uuid string) error {
	const limit = 2 * time.Minute // compiling PTX on a cold machine takes seconds
	self, err := os.Executable()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(x.Scratch, "canary")
	if err != nil {
		return err
	}
	slot := x.NewSlot(0)
	defer slot.Close()
	k := x.checkWith(memcheck.Options{Tool: "memcheck", PrintLimit: firstLimit}, scratch)
	env := append(os.Environ(), visibleDevices+uuid, "CUDA_DEVICE_MAX_CONNECTIONS=1")
	exit, output, err := slot.Exec(ctx, k.wrap(isolate.Command{Args: []string{self, gpu.CanaryArg}, Env: env}), limit)
	if err != nil {
		return fmt.Errorf("run the canary under %s: %w", x.Sanitizer.Path, err)
	}
	e := k.whole(exit)
	caught := slices.ContainsFunc(e.findings, func(f result.Finding) bool {
		return f.Kind == "invalid-write" && f.Kernel == gpu.CanaryKernel
	})
	if !caught || e.unchecked != "" {
		return fmt.Errorf("%s missed a planted overrun on %s, so it would pass any test: %s; use a sanitizer that fits the driver and the GPU (--sanitizer)",
			x.Sanitizer.Path, uuid, cmp.Or(e.unchecked, strings.TrimSpace(output), "it reported nothing"))
	}
	return nil
}
