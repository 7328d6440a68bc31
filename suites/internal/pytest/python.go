package pytest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// FindPython returns the absolute path of the chosen interpreter or, if none
// was chosen, of the one behind pytest on PATH.
func FindPython(chosen string) (string, error) { return framework.FindPython(chosen, "pytest") }

// Unpack writes the plugin into a folder, and returns the folder of its modules.
func Unpack(dir string) (string, error) {
	return filepath.Join(dir, "cordon_pytest"), os.CopyFS(dir, plugin)
}

var section = regexp.MustCompile(`(?m)^\s*\[(tool[.:])?pytest[\].]`)

// configured reports whether a folder has settings for pytest.
func configured(dir string) bool {
	exists := func(name string) bool { return framework.IsFile(filepath.Join(dir, name)) }
	hasSection := func(name string) bool {
		text, _ := framework.ReadBounded("a config", filepath.Join(dir, name), framework.MaxRecord)
		return section.Match(bytes.TrimPrefix(text, []byte("\uFEFF")))
	}
	return slices.ContainsFunc([]string{"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}, exists) ||
		slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "tox.ini"}, hasSection)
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
