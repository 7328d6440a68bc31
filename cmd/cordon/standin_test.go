package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/gpu"
)

// The stand-in for compute-sanitizer runs its target for real. In place of
// faulting on a GPU, the target calls replay, which puts the reports of a real
// capture in the sanitizer's log.

const prefix = "========= "

func sanitizerMain() {
	args := os.Args[1:]
	switch args[0] {
	case "--version":
		fmt.Println("NVIDIA (R) Compute Sanitizer\nVersion 2025.3.1.0 (build 1)")
		return
	case "--help":
		return
	}
	target := slices.Index(args, "/bin/sh")
	option := func(name string) string { return args[slices.Index(args[:target], name)+1] }
	log := option("--log-file")
	os.Setenv("SANITIZER_LOG", log)
	os.Setenv("SANITIZER_LIMIT", option("--print-limit"))
	os.Setenv("SANITIZER_ARGS", strings.Join(args[:target], " "))
	appendTo(log, prefix+"COMPUTE-SANITIZER\n")
	appendTo(filepath.Join(os.TempDir(), "sanitizer-lock"), "") // the real one keeps files there too

	cmd := exec.Command(args[target], args[target+1:]...)
	if slices.Contains(args, gpu.SelfTestArg) {
		cmd.Args = append(cmd.Args[:len(cmd.Args)-2], "sh", "-c", `[ "$BLIND" ] || CAPTURES=$ROOT/cmd/cordon/testdata/fixtures replay selftest`)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	_ = cmd.Run() // as with the real one, its exit code tells nothing

	if _, err := os.Stat(log + ".cut"); err == nil {
		return
	}
	count := reported(log)
	appendTo(log, fmt.Sprintf("%sERROR SUMMARY: %d errors\n", prefix, count))
	if limit, _ := strconv.Atoi(option("--print-limit")); count > limit {
		appendTo(log, fmt.Sprintf("%sERROR SUMMARY: %d errors were not printed. Use --print-limit option to adjust the number of printed errors\n", prefix, count-limit))
	}
}

// replayMain is "replay [-times N] [-kernel MANGLED] [-cut] CAPTURE". Outside
// the sanitizer it does nothing, like most bugs.
func replayMain() {
	times := flag.Int("times", 1, "how often")
	kernel := flag.String("kernel", "", "stay silent if this kernel is excluded")
	cut := flag.Bool("cut", false, "leave the log without its summary")
	flag.Parse()
	log := os.Getenv("SANITIZER_LOG")
	if log == "" || *kernel != "" && strings.Contains(os.Getenv("SANITIZER_ARGS"), *kernel) {
		return
	}
	if *cut {
		appendTo(log+".cut", "")
	}
	capture, err := os.ReadFile(filepath.Join(os.Getenv("CAPTURES"), flag.Arg(0)+".txt"))
	if err != nil {
		panic(err)
	}
	reports := strings.SplitAfter(strings.TrimPrefix(string(capture), prefix+"COMPUTE-SANITIZER\n"), "\n"+prefix+"\n")
	reports = slices.Repeat(reports[:len(reports)-1], *times)
	limit, _ := strconv.Atoi(os.Getenv("SANITIZER_LIMIT"))
	appendTo(log, strings.Join(reports[:min(len(reports), max(0, limit-reported(log)))], ""))
	appendTo(log+".count", strings.Repeat(".", len(reports)))
}

func reported(log string) int {
	count, _ := os.ReadFile(log + ".count")
	return len(count)
}

func appendTo(path, text string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = f.WriteString(text)
		f.Close()
	}
	if err != nil {
		panic(err)
	}
}
