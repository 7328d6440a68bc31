// Package toolkit finds the programs of the CUDA toolkit.
package toolkit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// Find returns the path of a program that is on PATH, or else in one of these folders
// of the toolkit.
func Find(program string, folders ...string) (string, error) {
	candidates := []string{program}
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"} {
		if root == "" {
			continue
		}
		for _, folder := range folders {
			candidates = append(candidates, filepath.Join(root, folder, program))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errors.New(program + " is not on PATH, nor in $CUDA_HOME, $CUDA_PATH or /usr/local/cuda")
}
