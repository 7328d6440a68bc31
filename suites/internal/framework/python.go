package framework

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
)

// interpreter finds Python in the head of a console script: on its #! line,
// with or without env, or in the exec line that pip writes for a long path.
var interpreter = regexp.MustCompile(`(?m)^(?:#! *(?:\S*/env +)?|'''exec' ["']?)((?:/[^\n"']*/)?(?:python|pypy)[\w.]*)`)

// FindPython returns the absolute path of the chosen interpreter or, if none
// was chosen, of the one behind a script on PATH. Links are left unresolved,
// since a virtual environment is known by the link's place.
func FindPython(chosen, script string) (string, error) {
	if chosen == "" {
		chosen = "python3" // also right for a version manager's shim
		if path, err := exec.LookPath(script); err == nil {
			head, _ := clip.File(path, 4<<10)
			if m := interpreter.FindStringSubmatch(head); m != nil {
				chosen = m[1]
			}
		}
	}
	path, err := exec.LookPath(chosen)
	if err != nil {
		return "", fmt.Errorf("find Python: %w; name an interpreter that has %s with --python", err, script)
	}
	return filepath.Abs(path)
}

// PythonProgress is [Batcher.Progress] for the lines that cordon's own Python code prints.
func PythonProgress(line string) (name string, failed, ok bool) {
	if _, name, ok := strings.Cut(line, "[cordon] failed "); ok {
		return name, true, true
	}
	_, name, ok = strings.Cut(line, "[cordon] started ")
	return name, false, ok
}
