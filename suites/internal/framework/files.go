package framework

import (
	"os"
	"path/filepath"
	"strings"
)

// ProgramsIn returns the programs and scripts that a command names by their paths,
// also within a line for a shell. Any other file may be one that a test writes.
func ProgramsIn(dir string, command []string) (files []string) {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		if word == "/bin/sh" { // which differs between the machines of a cluster
			continue
		}
		if !filepath.IsAbs(word) {
			word = filepath.Join(dir, word)
		}
		isScript := filepath.Ext(word) == ".py" || filepath.Ext(word) == ".sh"
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() && (isScript || info.Mode()&0o111 != 0) {
			files = append(files, word)
		}
	}
	return files
}
