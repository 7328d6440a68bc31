package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

// wantOnly checks that the file has this content, and nothing lies beside it.
func wantOnly(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if err != nil || string(got) != want || len(entries) != 1 {
		t.Errorf("got %.40q, %v among %v; want only %q", got, err, entries, want)
	}
}

func TestOnlyAWholeWriteReplacesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report")
	must(t, Write(path, text("old")))
	must(t, Check(path))
	wantOnly(t, path, "old")

	err := Write(path, func(w io.Writer) error { return errors.Join(text(strings.Repeat("x", 1<<16))(w), io.ErrShortWrite) })
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v, want the writer's error", err)
	}
	wantOnly(t, path, "old")
}

func TestALinkAndAModeAreKept(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "report"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Symlink(path, link))
	must(t, Write(link, text("new")))
	wantOnly(t, path, "new")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	path := fmt.Sprint("/dev/fd/", w.Fd())
	must(t, errors.Join(Check(path), Write(path, text("report")), w.Close()))
	if got, err := io.ReadAll(r); err != nil || string(got) != "report" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestRedirectedOutputIsNotReplaced(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	stdout, path := os.Stdout, fmt.Sprint("/dev/fd/", log.Fd())
	os.Stdout = log
	err = errors.Join(text("before ")(log), Check(path), Write(path, text("report")), text(" after")(log))
	os.Stdout = stdout
	must(t, err)
	wantOnly(t, log.Name(), "before report after")
}

func TestAnImpossiblePathIsNamed(t *testing.T) {
	dir := t.TempDir()
	must(t, Write(dir+"/file", text("")))
	for _, path := range []string{dir, dir + "/file/report"} {
		for _, err := range []error{Check(path), Write(path, text("x"))} {
			if err == nil || !strings.HasPrefix(err.Error(), "write "+path+": ") {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}
