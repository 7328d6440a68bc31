package streams

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
)

// operation is a kernel, copy or the like that was held back.
type operation struct {
	position     int            // among all those of its process
	call, kernel string         // as the driver names them
	stack        []result.Frame // innermost first: the native frames, and then Python's
}

// place is an address in a module, in hex.
type place struct{ module, address string }

// readOperation reads the description that the library writes: a first line, and then
// those of call_stack.h.
func readOperation(path string) (op operation, found bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		return op, false
	}
	var native []place
	var python []result.Frame
	for line := range strings.Lines(string(text)) {
		switch f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4); {
		case f[0] == "operation" && len(f) == 4:
			op.position, op.call, op.kernel, found = number(f[1]), f[2], f[3], true
		case f[0] == "native" && len(f) == 3:
			native = append(native, place{module: f[2], address: f[1]})
		case f[0] == "python" && len(f) == 4 && !finding.IsCordons(f[3]):
			python = append(python, finding.Tidy(result.Frame{Line: number(f[1]), Func: f[2], File: f[3]}))
		}
	}
	op.stack = append(nativeFrames(native), python...)
	return op, found
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// nativeFrames names the places. One with inlined calls has several frames.
func nativeFrames(places []place) (stack []result.Frame) {
	addresses := map[string][]string{}
	for _, p := range places {
		addresses[p.module] = append(addresses[p.module], p.address)
	}
	named := map[string][][]result.Frame{}
	for module := range addresses {
		named[module] = lookUp(module, addresses[module])
	}
	for _, p := range places {
		if left := named[p.module]; len(left) > 0 {
			stack, named[p.module] = append(stack, left[0]...), left[1:]
		} else {
			stack = append(stack, finding.Tidy(result.Frame{Module: p.module}))
		}
	}
	return stack
}

var sourceLine = regexp.MustCompile(`^(.+):([1-9]\d*)(?: \(discriminator \d+\))?$`)

// lookUp returns the frames at each address, or nothing if addr2line is missing or fails.
func lookUp(module string, addresses []string) (frames [][]result.Frame) {
	const limit = time.Minute // a gigabyte of debug information takes seconds
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	args := append([]string{"--addresses", "--functions", "--inlines", "--exe", module}, addresses...)
	output, err := exec.CommandContext(ctx, "addr2line", args...).Output()
	if err != nil {
		return nil
	}
	// After each address come two lines for each frame: its function, and its file and line.
	for _, block := range strings.Split("\n"+string(output), "\n0x")[1:] {
		var at []result.Frame
		for lines := strings.Split(block, "\n")[1:]; len(lines) >= 2; lines = lines[2:] {
			frame := result.Frame{Func: strings.TrimPrefix(lines[0], "??"), Module: module}
			if m := sourceLine.FindStringSubmatch(lines[1]); m != nil {
				frame.File, frame.Line = m[1], number(m[2])
			}
			at = append(at, finding.Tidy(frame))
		}
		frames = append(frames, at)
	}
	return frames
}
