package memcheck

import (
	"fmt"
	"regexp"
	"slices"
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

func TestEachProcessOfALogHasItsOwnAssertion(t *testing.T) {
	first := strings.Replace(capture(t, "torch-assert.txt"), "kernels/python/test_misuse.py /", "/", 1)
	second := strings.NewReplacer("vectorized_gather", "scatter", "IndexKernelUtils", "Scatter").Replace(first)
	silent := regexp.MustCompile(`.*Assertion.*\n`).ReplaceAllString(first, "")
	lines := strings.SplitAfter(second, "\n")
	late := strings.Join(slices.Concat(lines[:1], lines[2:], lines[1:2]), "")
	var tagged strings.Builder
	for i, line := range strings.SplitAfter(first, "\n") {
		fmt.Fprintf(&tagged, "12:30:45: [1,0]<stderr>:%s12:30:45: [1,1]<stderr>:%s", line, lines[i])
	}
	const gather, scatter = "/pytorch/aten/src/ATen/native/cuda/IndexKernelUtils.cu", "/pytorch/aten/src/ATen/native/cuda/Scatter.cu"
	for name, c := range map[string]struct {
		log   string
		files []string
	}{
		"one after another":    {first + second, []string{gather, scatter}},
		"one printed nothing":  {silent + second, []string{"", scatter}},
		"after the report":     {late + silent, []string{scatter, ""}},
		"at once, with prefix": {tagged.String(), []string{gather, scatter}},
	} {
		var files []string
		for _, f := range read(t, c.log).Findings {
			files = append(files, f.File)
		}
		if !slices.Equal(files, c.files) {
			t.Errorf("%s: got %q, want %q", name, files, c.files)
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
