// Package linked finds the shared libraries that a program is linked to, as the
// dynamic loader would, but without running anything.
package linked

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// machines matches the libraries that belong to a machine and not to a project:
// the system's, and the GPU's driver, which a container may have anywhere.
var machines = regexp.MustCompile(`^(/usr)?/lib(64)?/|/lib(cuda|nvidia-[^/]*)\.so[^/]*$`)

// installed is where "make install" puts libraries, and the loader finds them unaided.
var installed = []string{"/usr/local/lib", "/usr/local/lib64"}

// Libraries returns the project's libraries that the files need, directly or through
// one another. A file that is no program or library needs none. LibraryPath is the
// value of LD_LIBRARY_PATH, for a process in the folder dir.
func Libraries(files []string, libraryPath, dir string) []string {
	s := search{seen: map[string]bool{}}
	for _, folder := range filepath.SplitList(libraryPath) {
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		s.libraryPath = append(s.libraryPath, folder)
	}
	for _, file := range files {
		s.follow(file, nil)
	}
	return s.found
}

// OfMachine reports whether a library belongs to the machine, and not to a project.
func OfMachine(path string) bool { return machines.MatchString(path) }

type search struct {
	libraryPath []string
	seen        map[string]bool
	found       []string
}

// follow adds what a file needs. It inherits the RPATH of those that need it.
func (s *search) follow(file string, inherited []string) {
	needed, rpath, runpath := dynamicSection(file)
	if rpath = slices.Concat(rpath, inherited); len(runpath) > 0 {
		rpath = nil
	}
	for _, name := range needed {
		library := locate(name, slices.Concat(rpath, s.libraryPath, runpath, installed))
		if library != "" && !s.seen[library] && !OfMachine(library) {
			s.seen[library], s.found = true, append(s.found, library)
			s.follow(library, rpath)
		}
	}
}

func locate(name string, folders []string) string {
	if filepath.IsAbs(name) {
		return name
	}
	for _, folder := range folders {
		if path := filepath.Join(folder, name); isFile(path) {
			return path
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func dynamicSection(file string) (needed, rpath, runpath []string) {
	file, err := filepath.EvalSymlinks(file)
	if err != nil || !isFile(file) {
		return nil, nil, nil
	}
	f, err := elf.Open(file)
	if err != nil {
		return nil, nil, nil
	}
	defer f.Close()
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(file), "${ORIGIN}", filepath.Dir(file))
	folders := func(tag elf.DynTag) []string {
		lists, _ := f.DynString(tag) // a damaged file does not run either
		return filepath.SplitList(origin.Replace(strings.Join(lists, ":")))
	}
	needed, _ = f.ImportedLibraries()
	return needed, folders(elf.DT_RPATH), folders(elf.DT_RUNPATH)
}
