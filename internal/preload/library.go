// Package preload finds or builds the C library that cordon preloads into a test,
// where it stands between the program and the CUDA driver. Several checkers have
// a part in it. Each part lies idle unless its checker sets its variables.
//
// The library's sources are in lib, where README.md is the way in.
package preload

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

	"golang.org/x/sys/unix"

	"github.com/cordon-ci/cordon/internal/check"
)

//go:embed lib/*.c lib/*.h lib/compile_flags.txt
var sources embed.FS

// unloadable holds the characters at which the loader splits or expands LD_PRELOAD.
const unloadable = " :$"

// packedFolder is where a package has the library, from the folder above that of cordon's program.
const packedFolder = "lib/cordon"

// Library returns the path of the library, for [Environ]. That is the
// one in lib/cordon beside the folder of cordon's program, where the packages have
// it. Or else it is compiled, once, into the user's cache.
//
// Scratch is a folder that lasts as long as the path is used. It serves where
// there is no cache from which code can run, and where LD_PRELOAD can't express
// the library's own path. An error is a [*check.CannotWork].
func Library(scratch string) (string, error) {
	program, _ := os.Executable()
	path, err := library(program, scratch)
	if cannot := new(*check.CannotWork); err != nil && !errors.As(err, cannot) {
		err = &check.CannotWork{Reason: "its library could not be stored: " + err.Error()}
	}
	return path, err
}

func library(program, scratch string) (string, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(program), "..", packedFolder, fileName())
	if !filepath.IsAbs(path) || !exists(path) {
		folder := cacheOr(scratch)
		if !runsCode(folder) {
			return "", &check.CannotWork{
				Reason: "no code can run from the cache folder or from " + folder,
				Detail: "set XDG_CACHE_HOME to a folder that is not mounted noexec",
			}
		}
		path = filepath.Join(folder, fileName())
		if !exists(path) {
			if err := Compile(path); err != nil {
				return "", err
			}
		}
	}
	if !strings.ContainsAny(path, unloadable) {
		return path, nil
	}
	link := filepath.Join(scratch, fileName())
	if strings.ContainsAny(link, unloadable) {
		return "", &check.CannotWork{
			Reason: "LD_PRELOAD can't name a path with a space, a colon or a dollar sign",
			Detail: fmt.Sprintf("both %s and %s have one", path, scratch),
		}
	}
	if err := os.Symlink(path, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

func runsCode(folder string) bool {
	var mount unix.Statfs_t
	return unix.Statfs(folder, &mount) != nil || mount.Flags&unix.ST_NOEXEC == 0
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fileName holds a hash of the sources, so that another release's library is
// never taken for ours.
func fileName() string {
	hash := sha256.New()
	names, _ := fs.Glob(sources, "lib/*")
	for _, name := range names {
		text, _ := sources.ReadFile(name)
		hash.Write(text)
	}
	return fmt.Sprintf("libcordon-%.8x.so", hash.Sum(nil))
}

// cacheOr returns a folder in the user's cache, if that can be written and can
// run code. Machines that share a home may differ in their C library, so each
// system has its own.
func cacheOr(scratch string) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return scratch
	}
	system, _ := os.ReadFile("/etc/os-release")
	folder := filepath.Join(cache, "cordon", fmt.Sprintf("%s-%.4x", runtime.GOARCH, sha256.Sum256(system)))
	usable := exists(filepath.Join(folder, fileName())) || canWrite(folder)
	if usable && runsCode(folder) {
		return folder
	}
	return scratch
}

func canWrite(folder string) bool {
	if os.MkdirAll(folder, 0o777) != nil {
		return false
	}
	probe, err := os.MkdirTemp(folder, ".probe-")
	return err == nil && os.Remove(probe) == nil
}

// Compile makes the library appear at path, whole or not at all. Tests add flags.
func Compile(path string, flags ...string) error {
	compilers := []string{"cc", "gcc", "clang"}
	found := slices.IndexFunc(compilers, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 {
		return &check.CannotWork{Reason: "no C compiler is on PATH", Detail: "install gcc, or use cordon's wheel or tarball, which has the library built"}
	}
	return compileWith(compilers[found], path, flags)
}

// Pack builds the library into a package's prefix, where [Library] will find it.
func Pack(prefix, compiler string) error {
	folder := filepath.Join(prefix, packedFolder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	// With -z defs, a call that the compiler's C library lacks is an error now, and not in a user's test.
	return compileWith(compiler, filepath.Join(folder, fileName()), []string{"-Werror", "-s", "-Wl,-z,defs"})
}

func compileWith(compiler, path string, flags []string) error {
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
	cmd := exec.Command(compiler, slices.Concat([]string{"@lib/compile_flags.txt"}, flags, files, link)...)
	cmd.Dir = work
	if output, err := cmd.CombinedOutput(); err != nil {
		return &check.CannotWork{Reason: compiler + " could not build its library", Detail: fmt.Sprintf("%v\n%s", err, output)}
	}
	return os.Rename(filepath.Join(work, "built.so"), path)
}
