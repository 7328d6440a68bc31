package memcheck

import (
	"strings"
	"testing"
)

func TestAnAssertIsNamedFromTheProgramsOutput(t *testing.T) {
	log := capture(t, "torch-assert.txt")
	unnamed := read(t, strings.Replace(log, "Assertion", "", 1)).Findings[0]
	for _, c := range []struct{ function, want string }{
		{"vectorized_gather_kernel", "vectorized_gather_kernel"},
		{"void ns::gather(T *, int) [with T = std::pair<int, float>]", "ns::gather"},
		{"operator()", "at::native::vectorized_gather_kernel_launch"},
	} {
		f := read(t, strings.Replace(log, "vectorized_gather_kernel", c.function, 1)).Findings[0]
		if want := "assert in " + c.want + " at IndexKernelUtils.cu:16, launched at test_misuse.py:16"; f.String() != want {
			t.Errorf("got %q, want %q", f, want)
		}
		if !strings.HasSuffix(f.Assertion, `index out of bounds"`) {
			t.Errorf("the assertion is %q", f.Assertion)
		}
		if unnamed.Kernel != "" || f.Signature != unnamed.Signature {
			t.Errorf("its signature changed from %s to %s", unnamed.Signature, f.Signature)
		}
	}
}

func TestCordonsOwnFramesAreLeftOut(t *testing.T) {
	log := capture(t, "triton-overrun.txt")
	if !strings.Contains(log, "cordon_main.py") {
		t.Fatal("the capture has none")
	}
	for _, frame := range read(t, log).Findings[0].Host {
		if strings.Contains(frame.File, "cordon_main.py") {
			t.Errorf("the stack has %+v", frame)
		}
	}
}
