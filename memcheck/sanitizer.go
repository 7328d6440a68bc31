// Package memcheck knows compute-sanitizer: how to call it, and how to turn its
// reports into findings.
package memcheck

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/check/toolkit"
	"github.com/cordon-ci/cordon/internal/clip"
)

const (
	program = "compute-sanitizer"
	remedy  = "install the CUDA toolkit's compute-sanitizer (package cuda-sanitizer), or give its path with --sanitizer"

	// askTimeout allows for a first start from a slow network file system.
	askTimeout = 30 * time.Second
	// maxAnswer is some ten times the length of the help text.
	maxAnswer = 256 << 10
)

// Sanitizer is an installed compute-sanitizer.
type Sanitizer struct {
	Path    string // absolute
	Version string // as 2025.3.1.0

	options map[string]bool // those that its help lists
}

var (
	versionLine = regexp.MustCompile(`(?i)version:? +(\d+\.[\d.]+)`)
	optionLine  = regexp.MustCompile(`(?m)^ {0,4}(?:-\w \[ )?(--[a-z][a-z0-9-]*)`)
)

// Find returns the sanitizer at path. With no path it looks on PATH, then in
// $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
func Find(ctx context.Context, path string) (*Sanitizer, error) {
	path, err := locate(path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	s := &Sanitizer{options: map[string]bool{}}
	if s.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	banner, err := s.ask(ctx, "--version")
	if err != nil {
		return nil, err
	}
	version := versionLine.FindStringSubmatch(banner)
	if version == nil {
		return nil, fmt.Errorf("%s --version printed %q, which is not what %s prints; %s", s.Path, clip.String(banner, maxQuoted), program, remedy)
	}
	s.Version = version[1]
	help, err := s.ask(ctx, "--help")
	if err != nil {
		return nil, err
	}
	for _, m := range optionLine.FindAllStringSubmatch(help, -1) {
		s.options[m[1]] = true
	}
	return s, nil
}

func locate(path string) (string, error) {
	if path != "" {
		return exec.LookPath(path)
	}
	return toolkit.Find(program, "bin", program)
}

// ask returns what the sanitizer prints when given only this option.
func (s *Sanitizer) ask(ctx context.Context, option string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var answer strings.Builder
	out := clip.NewWriter(&answer, maxAnswer)
	cmd := exec.CommandContext(ctx, s.Path, option)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, time.Second
	if err := errors.Join(cmd.Run(), out.Flush()); err != nil {
		return "", fmt.Errorf("running %s %s: %w (it printed %q); %s", s.Path, option, err, clip.String(answer.String(), maxQuoted), remedy)
	}
	return answer.String(), nil
}
