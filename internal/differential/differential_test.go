package differential

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", rand.Uint64N(1e9), "the first seed; by default a random one")
	seeds     = flag.Uint64("seeds", 20, "how many seeds to try")
)

// guardFlags are the flags that run cordon with the guard, and without it.
var guardFlags = map[bool][]string{true: {}, false: {"--no-guard"}}

func TestRedExactlyWhereTheRunnerIs(t *testing.T) {
	fmt.Printf("-seed %d -seeds %d\n", *firstSeed, *seeds)
	bin := build(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			tr := generate(seed)
			own := newFolder(t, bin, tr.withoutExcused()).run(tr.runner()...)
			if isRed := own.code != 0; isRed != tr.runnerShouldBeRed() {
				t.Fatalf("the generator is wrong about this project\n%s", tr.describe(seed, own))
			}
			want := 0
			if tr.mustBeRed(own.code != 0) {
				want = 1
			}
			if runs, agrees := tr.runCordon(newFolder(t, bin, tr.project), want); !agrees {
				t.Errorf("cordon should exit %d\n%s", want, tr.describe(seed, append([]run{own}, runs...)...))
			}
		})
	}
}

// runner returns the command of the project's own runner.
func (p project) runner() []string {
	switch p.framework {
	case pytest:
		return []string{"pytest", "-q", "--tb=line"}
	case gtest:
		return []string{"./unit"}
	}
	return append([]string{"ctest"}, p.flags()...)
}

// runCordon runs the project as the options say, and reports whether the exit codes are the wanted one.
func (tr *trial) runCordon(f folder, want int) (runs []run, agrees bool) {
	target := "."
	if tr.framework == gtest {
		target = "./unit"
	}
	line := append([]string{
		"cordon", "run", target, "--isolate=" + tr.isolate, fmt.Sprint("--jobs=", tr.jobs),
	}, slices.Concat(guardFlags[tr.guard], tr.flags())...)
	if tr.initFirst {
		line = slices.Replace(line, 2, 3, tr.initialize(f)...)
	}
	if !tr.repeats() { // which the flag would replace
		line = append(line, fmt.Sprint("--retries=", tr.retries))
	}

	if tr.shards > 0 {
		worst := 0
		for i := 1; i <= tr.shards; i++ {
			shard := f.run(append(line, fmt.Sprintf("--shard=%d/%d", i, tr.shards), fmt.Sprint("--out=.shards/", i))...)
			// The manual has a shard exit with 5 if all its tests skip themselves, as it has a run.
			if runs = append(runs, shard); shard.code != 5 {
				worst = max(worst, shard.code)
			}
		}
		merged := f.run("cordon", "report", ".shards")
		return append(runs, merged), worst == want && merged.code == want
	}
	first := f.run(line...)
	if first.code != want || !tr.lastFailed {
		return []run{first}, first.code == want
	}
	f.forgetRuns()
	second := f.run(append(line, "--lf")...)
	return []run{first, second}, second.code == want
}

// describe returns all that it takes to understand a failure.
func (tr *trial) describe(seed uint64, runs ...run) string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d: %s; defect: %s; oddities: %q; after init: %t\n", seed, tr.framework, tr.defect.name, tr.oddities, tr.initFirst)
	files := tr.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, "\n-- %s --\n%s", name, files[name])
	}
	if files["cordon.yaml"] != "" {
		text.WriteString("\nThe project's own runner got it without the tests that these marks excuse.\n")
	}
	for _, r := range runs {
		lines := strings.Split(strings.TrimSpace(r.output), "\n")
		tail := lines[max(0, len(lines)-25):]
		fmt.Fprintf(&text, "\n$ %s  # exits %d\n%s\n", r.line, r.code, strings.Join(tail, "\n"))
	}
	fmt.Fprintf(&text, "\nTo run it again: go test ./internal/differential -seed %d -seeds 1", seed)
	return text.String()
}
