// Cordon runs each test of a GPU test suite in a process of its own, optionally
// under compute-sanitizer, and tells which kernel is at fault.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
)

func main() {
	isolate.Main()
	ranks.Main()
	gpu.Main()

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	var code exitCode
	if err := a.main(os.Args[1:]); err != nil && !errors.As(err, &code) {
		a.warn("%v", err)
		code = exitCode(result.ProblemOf(err).Code)
	}
	os.Exit(int(code))
}

// exitCode is an error that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// The version is a file so that every build has it, and so that the packages can read it.
//
//go:embed VERSION
var versionFile string

func version() string { return strings.TrimSpace(versionFile) }
