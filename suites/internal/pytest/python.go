package pytest

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/clip"
)

// interpreter finds Python in the head of a console script: on its #! line,
// with or without env, or in the exec line that pip writes for a long path.
var interpreter = regexp.MustCompile(`(?m)^(?:#! *(?:\S*/env +)?|'''exec' ["']?)((?:/[^\n"']*/)?(?:python|pypy)[\w.]*)`)

// FindPython returns the absolute path of the chosen interpreter or, if none
// was chosen, of the one behind pytest on PATH. Links are left unresolved,
// since a virtual environment is known by the link's place.
func FindPython(chosen string) (string, error) {
	if chosen == "" {
		chosen = "python3" // also right for a version manager's shim
		if script, err := exec.LookPath("pytest"); err == nil {
			head, _ := clip.File(script, 4<<10)
			if m := interpreter.FindStringSubmatch(head); m != nil {
				chosen = m[1]
			}
		}
	}
	path, err := exec.LookPath(chosen)
	if err != nil {
		return "", fmt.Errorf("find Python: %w; name an interpreter that has pytest with --python", err)
	}
	return filepath.Abs(path)
}

// importWait is many times what importing pytest takes from a cold network disk.
const importWait = time.Minute

func checkPython(ctx context.Context, chosen string) (string, error) {
	python, err := FindPython(chosen)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, importWait)
	defer cancel()
	version, err := exec.CommandContext(ctx, python, "-c", "import pytest; print(pytest.__version__)").Output()
	if err != nil {
		return "", fmt.Errorf("%s can't import pytest\ninstall it there, or name another interpreter with --python", python)
	}
	return fmt.Sprintf("%s, pytest %s", python, strings.TrimSpace(string(version))), nil
}
