package kernel

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// vendorLibraries holds the starts of the names of NVIDIA's libraries.
var vendorLibraries = []string{
	"libcublas", "libcudnn", "libcudss", "libcufft", "libcufile", "libcurand", "libcusolver", "libcusparse",
	"libcutensor", "libnccl", "libnpp", "libnvinfer", "libnvjpeg", "libnvshmem",
}

// owner tells whose kernels are the project's own.
type owner struct {
	globs []string // from the config; they take the place of the rest
	// folders has the project's root, and those where libraries are compiled at run time.
	folders []string
}

func newOwner(root string, globs []string) owner {
	o := owner{globs: globs}
	cache, _ := os.UserCacheDir()
	for _, folder := range []string{root, cache, os.TempDir()} {
		if folder != "" {
			o.folders = append(o.folders, spellings(folder)...)
		}
	}
	return o
}

// spellings returns a path as it is, and with its links followed.
func spellings(path string) []string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return []string{path, resolved}
	}
	return []string{path}
}

func (o owner) owns(file object) bool {
	paths, name := spellings(file.path), filepath.Base(file.path)
	switch {
	case len(o.globs) > 0:
		return slices.ContainsFunc(o.named(), func(named object) bool { return slices.Contains(paths, named.path) }) ||
			slices.ContainsFunc(o.globs, func(glob string) bool { matches, _ := filepath.Match(glob, name); return matches })
	case file.kind == inProgram:
		return true
	case slices.ContainsFunc(vendorLibraries, func(start string) bool { return strings.HasPrefix(name, start) }):
		return false
	}
	return slices.ContainsFunc(paths, o.holds)
}

// holds reports whether a path is in one of the folders, and not in a Python package that was installed there.
func (o owner) holds(path string) bool {
	return slices.ContainsFunc(o.folders, func(folder string) bool {
		below, within := strings.CutPrefix(path, strings.TrimSuffix(folder, "/")+"/")
		return within && !strings.Contains("/"+below, "/site-packages/")
	})
}

// named returns the files that the globs with a folder match.
func (o owner) named() (files []object) {
	for _, glob := range o.globs {
		if !strings.Contains(glob, "/") {
			continue
		}
		matches, _ := filepath.Glob(glob) // the config has checked its form
		for _, match := range matches {
			for _, path := range spellings(match) {
				files = append(files, object{inLibrary, path})
			}
		}
	}
	return files
}
