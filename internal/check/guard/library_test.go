package guard

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestLibraryIsCompiledOnceAndLoadsFromAnAwkwardCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", filepath.Join(t.TempDir(), "my cache:1"))
	if _, err := Library(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	b, records := built(t, "none"), t.TempDir()
	t.Setenv("PATH", "")
	path, err := Library(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	output, _ := run(t, Environ(nil, path, records, Options{}), b.path("no_driver"), "")
	if output != "" || !mustRead(t, records).Loaded {
		t.Errorf("%s was not loaded: %s", path, output)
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

func TestLibraryOfTheTarballNeedsNoCompiler(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", "")
	prefix := t.TempDir()
	program, packed := filepath.Join(prefix, "bin/cordon"), filepath.Join(prefix, "lib/cordon", fileName())
	write(t, filepath.Join(prefix, "lib/cordon/libcordon-guard-0123456789abcdef.so"), "another release's")
	if _, err := library(program, t.TempDir()); err == nil || !strings.Contains(err.Error(), "no C compiler is on PATH") {
		t.Errorf("got %v", err)
	}
	write(t, packed, "")
	if path, err := library(program, t.TempDir()); err != nil || path != packed {
		t.Errorf("got %q, %v, want %q", path, err, packed)
	}
}
