package pytest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindPython(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", dir+"/bin")
	for _, link := range []string{"bin/python3", "bin/python3.12", "venv/python", "my venv/pypy3"} {
		if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink("/bin/sh", link); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ pytest, chosen, want string }{
		{pytest: "#!DIR/venv/python\n", want: "venv/python"},
		{pytest: "#! DIR/venv/python -sP\n", want: "venv/python"},
		{pytest: "#!/usr/bin/env python3.12\n", want: "bin/python3.12"},
		{pytest: "#!/bin/sh\n'''exec' \"DIR/my venv/pypy3\" \"$0\" \"$@\"\n' '''\n", want: "my venv/pypy3"},
		{pytest: "#!/usr/bin/env bash\nexec pyenv exec pytest\n", want: "bin/python3"},
		{pytest: "#!DIR/venv/python\n", chosen: "python3.12", want: "bin/python3.12"},
		{chosen: "venv/python", want: "venv/python"},
		{pytest: "#!DIR/moved/python\n"},
		{chosen: "python2"},
	} {
		if err := os.WriteFile("bin/pytest", []byte(strings.ReplaceAll(c.pytest, "DIR", dir)), 0o700); err != nil {
			t.Fatal(err)
		}
		switch got, err := FindPython(c.chosen); {
		case c.want == "" && (err == nil || !strings.Contains(err.Error(), "--python")):
			t.Errorf("%+v: got %q, %v; want an error with the remedy", c, got, err)
		case c.want != "" && got != filepath.Join(dir, c.want):
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
