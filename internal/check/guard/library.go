package guard

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed lib/*.c lib/*.h lib/compile_flags.txt
var sources embed.FS

// unloadable holds the characters at which the loader splits or expands LD_PRELOAD.
const unloadable = " :$"

// Library returns the path of the guard's library, for [Environ]. That is the
// one in lib/cordon beside the folder of cordon's program, where the tarball has
// it. Or else it is compiled, once, into the user's cache.
//
// Scratch is a folder that lasts as long as the path is used. It serves where
// there is no cache, and where LD_PRELOAD can't express the library's own path.
func Library(scratch string) (string, error) {
	program, _ := os.Executable()
	return library(program, scratch)
}

func library(program, scratch string) (string, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(program), "../lib/cordon", fileName())
	if !filepath.IsAbs(path) || !exists(path) {
		path = filepath.Join(cacheOr(scratch), fileName())
		if !exists(path) {
			if err := compile(path); err != nil {
				return "", fmt.Errorf("build the guard's library: %w", err)
			}
		}
	}
	if !strings.ContainsAny(path, unloadable) {
		return path, nil
	}
	link := filepath.Join(scratch, fileName())
	if strings.ContainsAny(link, unloadable) {
		return "", fmt.Errorf("LD_PRELOAD can't name a path with a space, a colon or a dollar sign, and both %s and %s have one", path, scratch)
	}
	if err := os.Symlink(path, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fileName holds a hash of the sources, so that another release's library is
// never taken for ours. ci/dist works out the same name.
func fileName() string {
	hash := sha256.New()
	names, _ := fs.Glob(sources, "lib/*")
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		hash.Write(text)
	}
	return fmt.Sprintf("libcordon-guard-%.8x.so", hash.Sum(nil))
}

// cacheOr returns a folder in the user's cache, if that can be written. Machines
// that share a home may differ in their C library, so each system has its own.
func cacheOr(scratch string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return scratch
	}
	system, _ := os.ReadFile("/etc/os-release")
	folder := filepath.Join(cache, "cordon", fmt.Sprintf("%s-%.4x", runtime.GOARCH, sha256.Sum256(system)))
	if exists(filepath.Join(folder, fileName())) || os.MkdirAll(folder, 0o777) == nil && canWrite(folder) {
		return folder
	}
	return scratch
}

func canWrite(folder string) bool {
	probe, err := os.MkdirTemp(folder, ".probe-")
	return err == nil && os.Remove(probe) == nil
}

// compile makes the library appear at path, whole or not at all.
func compile(path string, flags ...string) error {
	compilers := []string{"cc", "gcc", "clang"}
	found := slices.IndexFunc(compilers, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 {
		return errors.New("no C compiler is on PATH: install gcc, or use cordon's tarball, which has the library built")
	}
	work, err := os.MkdirTemp(filepath.Dir(path), ".build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, sources); err != nil {
		return err
	}
	files, _ := fs.Glob(sources, "lib/*.c")
	link := []string{"-shared", "-Wl,-Bsymbolic-functions", "-o", "built.so", "-ldl"}
	cmd := exec.Command(compilers[found], slices.Concat([]string{"@lib/compile_flags.txt"}, flags, files, link)...)
	cmd.Dir = work
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", compilers[found], err, output)
	}
	return os.Rename(filepath.Join(work, "built.so"), path)
}
