package preload

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestLibraryIsCompiledOnceAndLoadsFromAnAwkwardCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", filepath.Join(t.TempDir(), "my cache:1"))
	if _, err := Library(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	path, err := Library(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cat := exec.Command("/bin/cat", "/proc/self/maps")
	cat.Env = Environ(nil, path)
	if output, err := cat.CombinedOutput(); err != nil || !strings.Contains(string(output), "my cache:1") {
		t.Errorf("%s was not loaded: %v\n%s", path, err, output)
	}
	if _, err := Library(filepath.Join(t.TempDir(), "a b")); err == nil || !strings.Contains(err.Error(), "LD_PRELOAD can't name") {
		t.Errorf("with a space in both paths, got %v", err)
	}
}

func TestLibraryWithNoCacheGoesToScratch(t *testing.T) {
	file, scratch := filepath.Join(t.TempDir(), "file"), t.TempDir()
	write(t, file, "")
	t.Setenv("XDG_CACHE_HOME", file)
	if path, err := Library(scratch); err != nil || filepath.Dir(path) != scratch || !exists(path) {
		t.Errorf("got %q, %v", path, err)
	}
}

func TestLibraryOfAPackageNeedsNoCompiler(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	packersPath := os.Getenv("PATH")
	t.Setenv("PATH", "")
	prefix := t.TempDir()
	program, packed := filepath.Join(prefix, "bin/cordon"), filepath.Join(prefix, "lib/cordon", fileName())
	write(t, filepath.Join(prefix, "lib/cordon/libcordon-0123456789abcdef.so"), "another release's")
	if _, err := library(program, t.TempDir()); err == nil || !strings.Contains(err.Error(), "no C compiler is on PATH") {
		t.Errorf("got %v", err)
	}
	t.Setenv("PATH", packersPath)
	if err := Pack(prefix, "cc"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	if path, err := library(program, t.TempDir()); err != nil || path != packed {
		t.Errorf("got %q, %v, want %q", path, err, packed)
	}
}

// A file calls another only through a header, so a circle of calls needs a circle of includes.
func TestTheLibrarysFilesFormNoCircle(t *testing.T) {
	names, _ := fs.Glob(sources, "lib/*.[ch]")
	var pairs strings.Builder
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		for _, include := range regexp.MustCompile(`#include "(\w+)\.h"`).FindAllSubmatch(text, -1) {
			fmt.Fprintf(&pairs, "%s %s\n", name[len("lib/"):len(name)-len(".c")], include[1])
		}
	}
	sort := exec.Command("tsort")
	sort.Stdin = strings.NewReader(pairs.String())
	if output, err := sort.CombinedOutput(); err != nil || !strings.Contains(string(output), "heap") {
		t.Errorf("%v\n%s", err, output)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
