package memcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
)

const (
	// padding is the guard after each allocation, in bytes. Without one an
	// overrun into a neighbour is missed; this much spans a warp's 16-byte accesses.
	padding = "512"
	// launchTimeout, in seconds, outlasts any import before the first CUDA call.
	// The test's own timeout bounds a hang.
	launchTimeout = "86400"
)

// Options says how to check one process.
type Options struct {
	Tool        string   // one of the sanitizer's; memcheck if empty
	LogFile     string   // where the text report goes
	PrintLimit  int      // the most reports to print; 0 for all
	LeakCheck   bool     // for memcheck
	Workers     int      // racecheck's threads; 0 takes every core
	SkipKernels []string // to run uninstrumented, as rules.Set.SkipKernels names them
	Args        []string // the user's, passed by CheckArgs; each replaces a default of its name
}

// Command returns the words to put before the target's command line. The exit
// status of the whole says nothing about findings: read the log.
func (s *Sanitizer) Command(o Options) []string {
	argv := []string{s.Path}
	// The sanitizer rejects an option that is given twice.
	set := func(name, value string) {
		if !slices.ContainsFunc(o.Args, func(arg string) bool { return s.means(arg, name) }) {
			argv = append(argv, name, value)
		}
	}
	setIfKnown := func(name, value string) {
		if s.options[name] {
			set(name, value)
		}
	}
	tool := cmp.Or(o.Tool, "memcheck")
	set("--tool", tool)
	if o.LogFile != "" {
		set("--log-file", strings.ReplaceAll(o.LogFile, "%", "%%"))
	}
	set("--print-limit", strconv.Itoa(o.PrintLimit))
	set("--require-cuda-init", "no")
	set("--target-processes", "all")
	set("--launch-timeout", launchTimeout)
	setIfKnown("--strip-paths", "no")
	setIfKnown("--backtrace-short", "no")
	if tool == "memcheck" {
		set("--padding", padding)
		// Recent releases would add the driver's own log, which tells each failed call twice.
		setIfKnown("--report-api-errors", "explicit")
		setIfKnown("--track-stream-ordered-races", "all")
		if o.LeakCheck {
			set("--leak-check", "full")
		}
	}
	if tool == "racecheck" && o.Workers > 0 {
		setIfKnown("--racecheck-num-workers", strconv.Itoa(o.Workers))
	}
	exclude := "--kernel-name-exclude"
	if !s.options[exclude] && s.options["--kernel-regex-exclude"] {
		exclude = "--kernel-regex-exclude" // its name in early releases of CUDA 12
	}
	for _, kernel := range o.SkipKernels {
		for _, filter := range kernelFilters(kernel) {
			argv = append(argv, exclude, filter)
		}
	}
	return append(argv, o.Args...)
}

// means reports whether arg gives the option, which the sanitizer lets one abbreviate.
func (s *Sanitizer) means(arg, option string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return name == option || len(name) > len("--") && !s.options[name] && strings.HasPrefix(option, name)
}

// kernelFilters returns the sanitizer's filters for every overload and
// instance of a kernel or, given "name<Functor>", for the instances whose
// arguments name that. They see only mangled names, in which each part of a
// qualified name follows its length: so "copy" can't catch "copy_if".
func kernelFilters(kernel string) []string {
	kernel, functor, instance := strings.Cut(strings.TrimSuffix(kernel, ">"), "<")
	if !symbol.IsPlain(kernel) || instance && !symbol.IsIdentifier(functor) {
		return nil
	}
	parts := strings.Split(kernel, "::")
	mangled := make([]string, len(parts))
	for i, part := range parts {
		mangled[i] = strconv.Itoa(len(part)) + part
		if part == symbol.Anonymous {
			mangled[i] = "[0-9]+_GLOBAL__N_.*" // and a hash that changes with the build
		}
	}
	scope, name := strings.Join(mangled[:len(parts)-1], ""), mangled[len(parts)-1]
	// An L marks a static function.
	switch {
	case instance:
		return []string{"regex=_ZN?" + scope + "L?" + name + "I.*" + strconv.Itoa(len(functor)) + functor}
	case slices.Contains(parts, symbol.Anonymous):
		return []string{"regex=_ZN" + scope + name + "[EI]"}
	case scope != "":
		return []string{"kns=_ZN" + scope + name, "kns=_ZN" + scope + "L" + name}
	default:
		return []string{"kns=_Z" + name, "kns=_ZL" + name, "kne=" + kernel}
	}
}

// reserved lists the options that would keep cordon from seeing a bug.
var reserved = []struct {
	names []string
	why   string
}{
	{[]string{"--log-file", "--xml", "--quiet", "-q", "--prefix", "--print-level", "--demangle"}, "cordon needs the whole text report, in a file of its own"},
	{[]string{"--print-limit"}, "cordon sets the limit, so that noise can't hide a bug"},
	{[]string{"--tool"}, "use cordon's own --tool"},
	{[]string{"--suppressions"}, `convert the file with "cordon suppress import" and use cordon's own --suppressions`},
	{[]string{"--error-exitcode", "--require-cuda-init"}, "cordon judges by the report and by the test's own exit status"},
	{[]string{"--target-processes", "--target-processes-filter"}, "a test's processes would go unchecked"},
	{[]string{"--mode", "--read", "--help", "-h", "--version", "-v"}, "the test would not be run and checked"},
}

// CheckArgs refuses extra sanitizer arguments that would blind cordon.
func CheckArgs(args []string) error {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(arg, "-") {
			if i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.Contains(args[i-1], "=") {
				return fmt.Errorf("sanitizer argument %q follows no option, so it would be run as the program; remove it", arg)
			}
			continue
		}
		if name == "--" || strings.Contains(name, " ") {
			return fmt.Errorf("sanitizer argument %q is not an option; give each option and each value as its own item", arg)
		}
		for _, r := range reserved {
			if slices.ContainsFunc(r.names, func(full string) bool { return strings.HasPrefix(full, name) }) {
				return fmt.Errorf("sanitizer argument %s is not allowed: %s", name, r.why)
			}
		}
	}
	return nil
}
