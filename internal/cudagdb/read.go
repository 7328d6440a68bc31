package cudagdb

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// Kernel is one that was running.
type Kernel struct {
	Name  string         // as a finding has it
	Stack []result.Frame // of one of its threads, innermost first; empty if that is not known
}

// String gives the kernel's name, and the user's line that the thread was at.
func (k Kernel) String() string {
	if at := finding.Culprit(k.Stack); at.File != "" {
		return fmt.Sprintf("%s at %s:%d", k.Name, filepath.Base(at.File), at.Line)
	}
	return k.Name
}

// Line returns the source line that the thread was at, or 0 if that is not known.
func (k Kernel) Line() int { return finding.Culprit(k.Stack).Line }

// Frames returns a line of text for each frame of the stack that has a source line.
func (k Kernel) Frames() (lines []string) {
	for _, f := range k.Stack {
		if f.File != "" {
			lines = append(lines, fmt.Sprintf("  %s at %s:%d", f.Func, f.File, f.Line))
		}
	}
	return lines
}

var (
	// "* 0 - 0 1 Active 0x01 (1,1,1) (32,1,1) f(n=2)", in the table of kernels.
	tableRow = regexp.MustCompile(`(?m)^[* ] *\d+ +\S+ +\d+ +-?\d+ +Active +\S+ +(?:\([\d,]+\) +){2,}(.+?) *$`)
	// "#1 0x1f in f<<<(1,1,1),(32,1,1)>>> (n=2) at a.cu:7", where only a kernel has the sizes.
	// Inlined code has " in g inlined from b.cu:9" after that.
	frameLine   = regexp.MustCompile(`(?m)^#(\d+) +(?:0x[0-9a-f]+ in )?(.+?)(<<<[\d(),]+>>>)? \((?:\w+=.*?)?\)(?:\s+at (.+?):(\d+)(?: in .* inlined from (.+):(\d+))?| from .*)?$`)
	toolkitFile = regexp.MustCompile(`/include/(?:crt|cuda|cub|thrust|cccl|cooperative_groups)/|/(?:cuda[^/]*|cu\d+|targets/[^/]+)/include/|^/usr/include/`)
	// After one of these, cuda-gdb goes on to say that there are no kernels.
	refusal = regexp.MustCompile(`(?m)^(?:ptrace: |fatal: |The CUDA driver ).*$`)
)

// Read returns the kernels in the output of [Command]. It returns an error if
// that does not show whether there were any.
func Read(output string) ([]Kernel, error) {
	kernels := stacks(output)
	for _, row := range tableRow.FindAllStringSubmatch(output, -1) {
		name := bare(row[1])
		if !slices.ContainsFunc(kernels, func(k Kernel) bool { return symbol.Short(k.Name) == symbol.Short(name) }) {
			kernels = append(kernels, Kernel{Name: name})
		}
	}
	switch why := refusal.FindString(output); {
	case kernels != nil:
	case strings.HasPrefix(why, "ptrace: Operation not permitted"):
		return nil, errors.New("it may not attach to the test; set kernel.yama.ptrace_scope=0, or give the container SYS_PTRACE")
	case why != "":
		return nil, errors.New(why)
	case !strings.Contains(output, "No CUDA kernels"):
		output = strings.TrimSpace(output)
		return nil, errors.New(cmp.Or(output[strings.LastIndexByte(output, '\n')+1:], "it printed nothing"))
	}
	return kernels, nil
}

// stacks returns the kernels whose stacks are in the output, each once. After a
// kernel that does not exist, cuda-gdb prints the last stack again, or the host's.
func stacks(output string) (kernels []Kernel) {
	var stack []result.Frame
	for _, m := range frameLine.FindAllStringSubmatch(output, -1) {
		if m[1] == "0" {
			stack = nil
		}
		f := newFrame(m[2], m[4], m[5])
		if stack = append(stack, f); f.System && m[6] != "" {
			stack = append(stack, newFrame(m[2], m[6], m[7])) // as for a loop around atomicCAS
		}
		if m[3] != "" && !slices.ContainsFunc(kernels, func(k Kernel) bool { return slices.Equal(k.Stack, stack) }) {
			kernels = append(kernels, Kernel{bare(m[2]), stack})
		}
	}
	return kernels
}

func newFrame(function, file, line string) result.Frame {
	number, _ := strconv.Atoi(line) // 0 if there is none
	return result.Frame{Func: bare(function), File: file, Line: number, System: toolkitFile.MatchString(file)}
}

func bare(function string) string { return symbol.Bare(symbol.WithoutParameters(function)) }
