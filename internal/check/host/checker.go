// Package host reads the reports of the sanitizers that GCC and Clang compile
// into host code: ASan, LSan, UBSan and TSan.
//
// They are part of the program, so cordon does not start them, and can't know
// beforehand whether a test has one. It reads what each test printed. It does
// not have the reports sent to a file of its own, since a death test expects them
// on standard error. Only where the user's options name a file are they read there.
//
// A sanitizer has its own way to fail a test, which is the exit code. So these
// findings are advisory: the test's own outcome decides whether they count.
package host

import (
	"context"
	"io"
	"path/filepath"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/result"
)

const name = "host"

// The tools.
const (
	asan  = "asan"
	lsan  = "lsan"
	ubsan = "ubsan"
	tsan  = "tsan"
)

// Checker returns the host sanitizers' row in the table of checkers.
func Checker() check.Checker {
	c := check.Checker{
		Name: name,
		Find: func(_ context.Context, s check.Settings) (check.Installed, error) {
			return installed{filepath.Join(s.Scratch, name)}, nil
		},
		Mute:    mute,
		ReadLog: func(log io.Reader, _ string) (check.Report, error) { return read(log) },
	}
	for _, tool := range []string{asan, lsan, ubsan, tsan} {
		// They share their options and their output, so one watch serves all four.
		c.Tools = append(c.Tools, check.Tool{Name: tool, Joins: func(result.Conditions) bool { return tool == asan }})
	}
	for _, kind := range kindNames() {
		c.Kinds = append(c.Kinds, check.Kind{Name: kind, Site: check.OnHost})
	}
	return c
}

type installed struct{ folder string }

func (installed) String() string {
	return "reports of ASan, LSan, UBSan and TSan are read from each test's output"
}

func (installed) Describe(*result.Info) {}
func (installed) ForbidsFork() string   { return "" }

func (i installed) Watch(_ string, c result.Conditions, _ string) check.Watch {
	return &watch{folder: i.folder, muted: c.Options.Has(result.Muted), shared: c.Changes.Has(result.Batch) || c.FollowsOthers()}
}
