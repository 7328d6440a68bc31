package memcheck

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/symbol"
)

// install puts a program that lists these options into a new CUDA_HOME.
func install(t *testing.T, options ...string) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("PATH", "")
	t.Setenv("CUDA_HOME", home)
	script := "#!/bin/sh\necho 'Version 2025.3.1.0 (build 1)\n  " + strings.Join(options, " arg\n  ") + "'\n"
	if err := os.Chmod(writeFile(t, filepath.Join(home, "bin", program), script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestCommandFitsTheVersion(t *testing.T) {
	const always = " --print-limit 0 --require-cuda-init no --target-processes all --launch-timeout 86400"
	for _, c := range []struct {
		known []string
		o     Options
		want  string
	}{
		{nil, Options{LogFile: "5%p.log"}, "--tool memcheck --log-file 5%%p.log" + always + " --padding 512"},
		{[]string{"--track-stream-ordered-races"}, Options{}, "--tool memcheck" + always + " --padding 512 --track-stream-ordered-races all"},
		{[]string{"--track-stream-ordered-races"}, Options{Args: []string{"--track-stream-ordered-races=no"}},
			"--tool memcheck" + always + " --padding 512 --track-stream-ordered-races=no"},
		{nil, Options{LeakCheck: true, Args: []string{"--pad=8"}}, "--tool memcheck" + always + " --leak-check full --pad=8"},
		{[]string{"--strip-paths", "--racecheck-num-workers"}, Options{Tool: "racecheck", Workers: 2, LeakCheck: true},
			"--tool racecheck" + always + " --strip-paths no --racecheck-num-workers 2"},
		{[]string{"--kernel-regex-exclude"}, Options{Tool: "synccheck", SkipKernels: []string{"a::k"}},
			"--tool synccheck" + always + " --kernel-regex-exclude kns=_ZN1a1k --kernel-regex-exclude kns=_ZN1aL1k"},
	} {
		install(t, c.known...)
		s, err := Find(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(s.Command(c.o)[1:], " "); got != c.want || s.Version != "2025.3.1.0" {
			t.Errorf("version %s:\n got %s\nwant %s", s.Version, got, c.want)
		}
	}
}

func TestFindGivesTheRemedy(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "absent"), "false", "true"} {
		if _, err := Find(t.Context(), path); err == nil || !strings.Contains(err.Error(), "--sanitizer") {
			t.Errorf("Find(%s) = %v", path, err)
		}
	}
}

// The real sanitizer checks its options and opens its log without a GPU.
func TestRealSanitizerTakesTheCommand(t *testing.T) {
	s, err := Find(t.Context(), "")
	if err != nil {
		t.Skip(err)
	}
	for _, tool := range tools.Names() {
		log := filepath.Join(t.TempDir(), "100%p.log")
		argv := s.Command(Options{
			Tool: tool, LogFile: log, PrintLimit: 5, LeakCheck: true, Workers: 2,
			SkipKernels: []string{"k", "a::k", symbol.Anonymous + "::k"}, Args: []string{"--launch-timeout", "20"},
		})
		// Its exit status depends on the machine.
		out, _ := exec.CommandContext(t.Context(), argv[0], append(argv[1:], "true")...).CombinedOutput()
		if text, _ := os.ReadFile(log); len(out) > 0 || !strings.HasPrefix(string(text), "========= COMPUTE-SANITIZER") {
			t.Errorf("%q printed %q and logged %q", argv, out, text)
		}
	}
}

func TestKernelFiltersAreNarrow(t *testing.T) {
	mangled := []string{"copy", "copy_if", "_Z4copyPi", "_Z7copy_ifPi", "_ZN4demo4copyEPi", "_ZN4demo4copyIiEEvPT_", "_ZN4demo7copy_ifEPi",
		"_ZN3lib4demo4copyEPi", "_ZN36_GLOBAL__N__1a2b3c4d_4_a_cu_5e6f7a8b4copyEPi",
		"_ZN3lib3runINS_3ForIN4demo4PackEEEEEvT_", "_ZN3lib3runINS_3ForIN4demo6UnpackEEEEEvT_", "_Z3runI4PackEvT_"}
	for kernel, want := range map[string][]string{
		"copy":                      {"copy", "_Z4copyPi"},
		"demo::copy":                {"_ZN4demo4copyEPi", "_ZN4demo4copyIiEEvPT_"},
		symbol.Anonymous + "::copy": mangled[8:9],
		"lib::run":                  mangled[9:11],
		"lib::run<Pack>":            mangled[9:10],
		"run<Pack>":                 mangled[11:],
		"run<a,b>":                  nil,
		"a,kns=_":                   nil,
	} {
		got := slices.DeleteFunc(slices.Clone(mangled), func(name string) bool {
			return !slices.ContainsFunc(kernelFilters(kernel), func(filter string) bool {
				key, value, _ := strings.Cut(filter, "=")
				return name == value || key != "kne" && regexp.MustCompile(value).MatchString(name)
			})
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s excludes %q, want %q", kernel, got, want)
		}
	}
}

func TestCheckArgs(t *testing.T) {
	for args, ok := range map[string]bool{
		"--padding 8 --track-unused-memory --leak-check=full -c 3": true,
		"--log-file=x": false, "--qui": false, "-q": false, "--padding 8 --tool racecheck": false,
		"--target-processes application-only": false, "./app": false, "--padding 8 ./app": false, "--": false,
	} {
		if err := CheckArgs(strings.Fields(args)); (err == nil) != ok {
			t.Errorf("%s: %v", args, err)
		}
	}
}
