package explain

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestAFailureLeadsWithTheUsersLine(t *testing.T) {
	const torch = "/venv/site-packages/torch/lib/libtorch_cuda.so"
	f := result.Finding{
		Tool: "memcheck", Kind: "assert", Kernel: "gather", File: "/torch/Index.cu", Line: 16, Summary: "Warp assert", Assertion: "i < n",
		Caller: &result.Caller{File: "/repo/test_a.py", Line: 7, Source: "rows = table[words]"},
		Host: []result.Frame{
			{Func: "void at::launch<" + strings.Repeat("Functor<", 20) + strings.Repeat(">", 21), Module: torch},
			{Func: "at::index", Module: torch},
			{Func: "test_rows", File: "/repo/test_a.py", Line: 7},
		},
	}
	r := &result.Result{Status: result.Crashed, Message: "memcheck: " + f.String() + "\nkilled by SIGABRT", Findings: []result.Finding{f}}
	const want = `memcheck: assert in gather at Index.cu:16, launched at test_a.py:7
    /repo/test_a.py:7
    > rows = table[words]
    Assertion ` + "`i < n`" + ` failed
    host stack:
      at::launch<...> in ` + torch + `
      test_rows at /repo/test_a.py:7
      (1 system frame hidden)

killed by SIGABRT`
	if diff := cmp.Diff(want, Failure(r, Detail{Output: 1000}).String()); diff != "" {
		t.Error(diff)
	}
}
