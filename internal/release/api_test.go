package release

import (
	"context"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/junit"
	"github.com/cordon-ci/cordon/memcheck"
	"github.com/cordon-ci/cordon/schema"
	"github.com/cordon-ci/cordon/suites"
)

// Never change a line of this file to make it compile: keep the old name as an
// alias instead. A field is set in a literal and has its address taken, which
// fixes its exact type. An interface is both called and implemented, so it can
// neither lose nor gain a method. A map shows that its key is comparable.

func zero[T any]() (value T) { return value }

func TestConstants(t *testing.T) {
	const kinds = suites.GTest + " " + suites.Catch2 + " " + suites.CTest + " " + suites.Pytest + " " + suites.Command
	if want := "gtest catch2 ctest pytest command"; kinds != want {
		t.Errorf("the kinds of suite are %q, and were %q", kinds, want)
	}
}

// Package isolate.
var (
	_ *[]string       = &(&isolate.Command{Args: zero[[]string]()}).Args
	_ *[]string       = &(&isolate.Command{Env: zero[[]string]()}).Env
	_ *string         = &(&isolate.Command{Dir: zero[string]()}).Dir
	_ *error          = &isolate.ErrLost
	_ *int            = &(&isolate.Exit{Code: zero[int]()}).Code
	_ *syscall.Signal = &(&isolate.Exit{Signal: zero[syscall.Signal]()}).Signal
	_ map[isolate.Exit]bool
	_ func(isolate.Exit) bool                                                       = isolate.Exit.OK
	_ func(isolate.Exit) string                                                     = isolate.Exit.String
	_ func(*isolate.Keeper, io.Writer)                                              = (*isolate.Keeper).Capture
	_ func(*isolate.Keeper, context.Context, isolate.Command) (isolate.Exit, error) = (*isolate.Keeper).Run
	_ func(*isolate.Keeper)                                                         = (*isolate.Keeper).Spare
	_ func(*isolate.Keeper) error                                                   = (*isolate.Keeper).Sweep
	_ func(*isolate.Keeper) []int                                                   = (*isolate.Keeper).Processes
	_ func(*isolate.Keeper, int) bool                                               = (*isolate.Keeper).Owns
	_ func(*isolate.Keeper)                                                         = (*isolate.Keeper).Hurry
	_ func(*isolate.Keeper) error                                                   = (*isolate.Keeper).Close
	_ func()                                                                        = isolate.Main
	_ func() (*isolate.Keeper, error)                                               = isolate.NewKeeper
)

// Package suites.
var (
	_ func(suites.Adapter, suites.Exec) (suites.Listing, error) = suites.Adapter.List
	_ suites.Adapter                                            = zero[interface {
		List(suites.Exec) (suites.Listing, error)
	}]()
	_ func(suites.Batcher, string) (string, bool, bool) = suites.Batcher.Progress
	_ suites.Batcher                                    = zero[interface {
		Progress(string) (string, bool, bool)
	}]()
	_ *string                                                  = &(&suites.Case{Name: zero[string]()}).Name
	_ *string                                                  = &(&suites.Case{File: zero[string]()}).File
	_ *int                                                     = &(&suites.Case{Line: zero[int]()}).Line
	_ *suites.Program                                          = &(&suites.Case{Program: zero[suites.Program]()}).Program
	_ **suites.Outcome                                         = &(&suites.Case{Settled: zero[*suites.Outcome]()}).Settled
	_ **suites.Needs                                           = &(&suites.Case{Needs: zero[*suites.Needs]()}).Needs
	_ func(suites.Case) bool                                   = suites.Case.Unlisted
	_ func(string) (string, error)                             = suites.Detect
	_ *error                                                   = &suites.ErrUsage
	_ suites.Exec                                              = zero[func(isolate.Command) (isolate.Exit, string, error)]()
	_ func(string) (string, error)                             = suites.FindPython
	_ func(suites.Finisher, suites.Exec) (string, bool, error) = suites.Finisher.Finish
	_ suites.Finisher                                          = zero[interface {
		Finish(suites.Exec) (string, bool, error)
	}]()
	_ func(suites.Forker) (string, bool)                          = suites.Forker.Forking
	_ func(suites.Forker, suites.Launch) (isolate.Command, error) = suites.Forker.Parent
	_ suites.Forker                                               = zero[interface {
		Forking() (string, bool)
		Parent(suites.Launch) (isolate.Command, error)
	}]()
	_ func([]string) []string                    = suites.Inherit
	_ func() []string                            = suites.Kinds
	_ *[]suites.Case                             = &(&suites.Launch{Cases: zero[[]suites.Case]()}).Cases
	_ *[]string                                  = &(&suites.Launch{Env: zero[[]string]()}).Env
	_ *string                                    = &(&suites.Launch{Scratch: zero[string]()}).Scratch
	_ *[]int                                     = &(&suites.Launch{GPUs: zero[[]int]()}).GPUs
	_ *[]suites.Case                             = &(&suites.Listing{Cases: zero[[]suites.Case]()}).Cases
	_ *int                                       = &(&suites.Listing{Deselected: zero[int]()}).Deselected
	_ *string                                    = &(&suites.Needs{Entry: zero[string]()}).Entry
	_ *time.Duration                             = &(&suites.Needs{Timeout: zero[time.Duration]()}).Timeout
	_ *int                                       = &(&suites.Needs{Processors: zero[int]()}).Processors
	_ *bool                                      = &(&suites.Needs{Serial: zero[bool]()}).Serial
	_ *[]string                                  = &(&suites.Needs{Locks: zero[[]string]()}).Locks
	_ *[]float64                                 = &(&suites.Needs{GPUs: zero[[]float64]()}).GPUs
	_ *[]string                                  = &(&suites.Needs{After: zero[[]string]()}).After
	_ *[]string                                  = &(&suites.Needs{Requires: zero[[]string]()}).Requires
	_ *[]string                                  = &(&suites.Needs{Cleanup: zero[[]string]()}).Cleanup
	_ func(suites.Suite) (suites.Adapter, error) = suites.Open
	_ *result.Status                             = &(&suites.Outcome{Status: zero[result.Status]()}).Status
	_ *string                                    = &(&suites.Outcome{Message: zero[string]()}).Message
	_ *string                                    = &(&suites.Outcome{Warning: zero[string]()}).Warning
	_ *time.Duration                             = &(&suites.Outcome{Duration: zero[time.Duration]()}).Duration
	_ *bool                                      = &(&suites.Outcome{Finished: zero[bool]()}).Finished
	_ *int                                       = &(&suites.Outcome{Fault: zero[int]()}).Fault
	_ map[suites.Outcome]bool
	_ func(suites.Program, suites.Launch) (isolate.Command, error)         = suites.Program.Command
	_ func(suites.Program, suites.Launch, suites.Remains) []suites.Outcome = suites.Program.Judge
	_ suites.Program                                                       = zero[interface {
		Command(suites.Launch) (isolate.Command, error)
		Judge(suites.Launch, suites.Remains) []suites.Outcome
	}]()
	_ *isolate.Exit = &(&suites.Remains{Exit: zero[isolate.Exit]()}).Exit
	_ *string       = &(&suites.Remains{Output: zero[string]()}).Output
	_ *bool         = &(&suites.Remains{Cut: zero[bool]()}).Cut
	_ map[suites.Remains]bool
	_ *string   = &(&suites.Suite{Name: zero[string]()}).Name
	_ *string   = &(&suites.Suite{Kind: zero[string]()}).Kind
	_ *[]string = &(&suites.Suite{Paths: zero[[]string]()}).Paths
	_ *[]string = &(&suites.Suite{Args: zero[[]string]()}).Args
	_ *[]string = &(&suites.Suite{Env: zero[[]string]()}).Env
	_ *string   = &(&suites.Suite{Dir: zero[string]()}).Dir
	_ *string   = &(&suites.Suite{Python: zero[string]()}).Python
	_ *string   = &(&suites.Suite{Keyword: zero[string]()}).Keyword
	_ *string   = &(&suites.Suite{Marker: zero[string]()}).Marker
	_ *[]string = &(&suites.Suite{Whole: zero[[]string]()}).Whole
	_ *string   = &(&suites.Suite{Scratch: zero[string]()}).Scratch
)

// Package memcheck.
var (
	_ func(result.Finding) string                                = memcheck.Caution
	_ func([]string) error                                       = memcheck.CheckArgs
	_ func(io.Writer, []result.Finding, time.Time) error         = memcheck.Draft
	_ func(context.Context, string) (*memcheck.Sanitizer, error) = memcheck.Find
	_ func(io.Writer, io.Reader) ([]string, error)               = memcheck.Import
	_ func([]string, time.Time) (*memcheck.Rules, error)         = memcheck.LoadRules
	_ *string                                                    = &(&memcheck.Options{Tool: zero[string]()}).Tool
	_ *string                                                    = &(&memcheck.Options{LogFile: zero[string]()}).LogFile
	_ *int                                                       = &(&memcheck.Options{PrintLimit: zero[int]()}).PrintLimit
	_ *bool                                                      = &(&memcheck.Options{LeakCheck: zero[bool]()}).LeakCheck
	_ *int                                                       = &(&memcheck.Options{Workers: zero[int]()}).Workers
	_ *[]string                                                  = &(&memcheck.Options{SkipKernels: zero[[]string]()}).SkipKernels
	_ *[]string                                                  = &(&memcheck.Options{Args: zero[[]string]()}).Args
	_ func(io.Reader, string) (memcheck.Report, error)           = memcheck.Read
	_ *[]result.Finding                                          = &(&memcheck.Report{Findings: zero[[]result.Finding]()}).Findings
	_ *int                                                       = &(&memcheck.Report{Printed: zero[int]()}).Printed
	_ *int                                                       = &(&memcheck.Report{Unprinted: zero[int]()}).Unprinted
	_ *bool                                                      = &(&memcheck.Report{Crashed: zero[bool]()}).Crashed
	_ *[]string                                                  = &(&memcheck.Report{Problems: zero[[]string]()}).Problems
	_ func(memcheck.Report) string                               = memcheck.Report.Unchecked
	_ func(*memcheck.Rules) []string                             = (*memcheck.Rules).Lint
	_ func(*memcheck.Rules, []result.Finding, ...[]string)       = (*memcheck.Rules).Apply
	_ func(*memcheck.Rules, []result.Finding) []string           = (*memcheck.Rules).SkipKernels
	_ func(*memcheck.Rules) []result.Rule                        = (*memcheck.Rules).List
	_ *string                                                    = &(&memcheck.Sanitizer{Path: zero[string]()}).Path
	_ *string                                                    = &(&memcheck.Sanitizer{Version: zero[string]()}).Version
	_ func(*memcheck.Sanitizer, memcheck.Options) []string       = (*memcheck.Sanitizer).Command
	_ func() []string                                            = memcheck.Tools
)

// Package junit.
var (
	_ func(io.Writer, *result.Run, bool) error = junit.Write
)

// Package schema.
var (
	_ *string = &schema.Config
	_ *string = &schema.Suppressions
)

// A program can't import these types, but it uses the values that memcheck and suites hand it.
var (
	_ *string                     = &(&result.Access{Direction: zero[string]()}).Direction
	_ *result.Frame               = &(&result.Access{Frame: zero[result.Frame]()}).Frame
	_ *string                     = &(&result.Finding{Kind: zero[string]()}).Kind
	_ *string                     = &(&result.Finding{Kernel: zero[string]()}).Kernel
	_ *string                     = &(&result.Finding{File: zero[string]()}).File
	_ *int                        = &(&result.Finding{Line: zero[int]()}).Line
	_ *int                        = &(&result.Finding{Count: zero[int]()}).Count
	_ *string                     = &(&result.Finding{SuppressedBy: zero[string]()}).SuppressedBy
	_ *string                     = &(&result.Finding{Signature: zero[string]()}).Signature
	_ *string                     = &(&result.Finding{Tool: zero[string]()}).Tool
	_ *string                     = &(&result.Finding{Summary: zero[string]()}).Summary
	_ *string                     = &(&result.Finding{Detail: zero[string]()}).Detail
	_ *string                     = &(&result.Finding{Source: zero[string]()}).Source
	_ *string                     = &(&result.Finding{API: zero[string]()}).API
	_ *string                     = &(&result.Finding{Error: zero[string]()}).Error
	_ *int64                      = &(&result.Finding{Size: zero[int64]()}).Size
	_ *string                     = &(&result.Finding{Origin: zero[string]()}).Origin
	_ *[]result.Frame             = &(&result.Finding{Device: zero[[]result.Frame]()}).Device
	_ *[]result.Frame             = &(&result.Finding{Host: zero[[]result.Frame]()}).Host
	_ *bool                       = &(&result.Finding{Fatal: zero[bool]()}).Fatal
	_ *string                     = &(&result.Finding{Space: zero[string]()}).Space
	_ *bool                       = &(&result.Finding{Warning: zero[bool]()}).Warning
	_ *[]result.Access            = &(&result.Finding{Race: zero[[]result.Access]()}).Race
	_ *[]result.Frame             = &(&result.Finding{Runtime: zero[[]result.Frame]()}).Runtime
	_ *string                     = &(&result.Finding{Baseline: zero[string]()}).Baseline
	_ *bool                       = &(&result.Finding{Tolerated: zero[bool]()}).Tolerated
	_ func(result.Finding) bool   = result.Finding.Excused
	_ func(result.Finding) string = result.Finding.String
	_ *string                     = &(&result.Frame{Func: zero[string]()}).Func
	_ *string                     = &(&result.Frame{File: zero[string]()}).File
	_ *int                        = &(&result.Frame{Line: zero[int]()}).Line
	_ *string                     = &(&result.Frame{Module: zero[string]()}).Module
	_ *bool                       = &(&result.Frame{System: zero[bool]()}).System
	_ *string                     = &(&result.Rule{ID: zero[string]()}).ID
	_ *string                     = &(&result.Rule{Reason: zero[string]()}).Reason
	_ *string                     = &(&result.Rule{Link: zero[string]()}).Link
	_ *string                     = &(&result.Rule{Action: zero[string]()}).Action
	_ *string                     = &(&result.Rule{Expires: zero[string]()}).Expires
	_ *bool                       = &(&result.Rule{Expired: zero[bool]()}).Expired
	_ *bool                       = &(&result.Rule{Soon: zero[bool]()}).Soon
	_ *string                     = &(&result.Rule{Where: zero[string]()}).Where
	_ *int                        = &(&result.Rule{Hits: zero[int]()}).Hits
	_ func(result.Status) bool    = result.Status.Red
	_ func(result.Status) bool    = result.Status.Ran
)
