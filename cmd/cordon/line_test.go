package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cordon-ci/cordon/internal/config"
)

func TestXdistsFlagPointsToOurs(t *testing.T) {
	if _, err := parse(new(app).commands(), []string{"run", "-n4"}); err == nil || !strings.HasSuffix(err.Error(), " -j") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyASlipGetsAGuess(t *testing.T) {
	for flag, want := range map[string]bool{
		"--memchek": true, "--retry": true, "--timeouts": true, "-guard": true, "--gaurd": true,
		"--bogus": false, "--snapshot-update": false, "--no-summary": false, "--log-file": false, "--hypothesis-seed": false,
	} {
		if _, err := parse(new(app).commands(), []string{"run", flag}); strings.Contains(err.Error(), "did you mean") != want {
			t.Error(err)
		}
	}
}

func TestAFrameworksSwitchMayLeadABundle(t *testing.T) {
	l, err := parse(new(app).commands(), []string{"run", "-lxra"})
	if want := []string{"run", "--exitfirst=true", "--", "-l", "-ra"}; err != nil || !slices.Equal(l.words(), want) {
		t.Errorf("got %q, %v", l.words(), err)
	}
}

// A resumed run and a task on Slurm both parse the words of an earlier line.
func FuzzALineMeansWhatItsWordsDo(f *testing.F) {
	f.Add("run|t|-xvs|-j4|--filter=a-b|-k|--|--|--gtest_filter=*")
	f.Add("run|--timeout|1h30m|--shard=1/2|--tool|memcheck,racecheck|-|--gpus=0")
	f.Add("suppress|check|-c=f")
	f.Add("help|report")
	commands := new(app).commands()
	f.Fuzz(func(t *testing.T, words string) {
		line, err := parse(commands, strings.Split(words, "|"))
		complete(commands, strings.Split(words, "|"), "-")
		if err != nil {
			return
		}
		line.borrowed = nil // they are among its args
		again, err := parse(commands, line.words())
		if diff := cmp.Diff(line, again, cmp.AllowUnexported(commandLine{}, flagValue{}), cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", line.words(), err, diff)
		}
		s, err := config.FromFlags(line.values(), func(string) string { return "" })
		if err == nil && (s.Jobs < 0 || s.Timeout.Duration < 0 || s.Shard.Index > s.Shard.Count) {
			t.Errorf("accepted %+v", s)
		}
	})
}
