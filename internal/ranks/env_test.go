package ranks

import (
	"maps"
	"strings"
	"testing"
)

func TestARankGetsItsOwnVariablesAndItsLaunchers(t *testing.T) {
	common := environment{"KEPT": "a", "DROPPED": "a", "CHANGED": "a"}
	wanted := environment{"KEPT": "a", "CHANGED": "b", "LD_PRELOAD": "guard.so", "RANK": "7"}
	got := maps.Clone(common)
	maps.Copy(got, environment{"LD_PRELOAD": "user.so", "RANK": "1"}) // as the launcher does
	for _, c := range common.changesTo(wanted) {
		got.apply(c)
	}
	if want := (environment{"KEPT": "a", "CHANGED": "b", "LD_PRELOAD": "user.so:guard.so", "RANK": "1"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLauncherEnvironment(t *testing.T) {
	env := Launcher{Words: []string{"torchrun"}}.environment([]string{"SLURM_PROCID=3", "SLURM_OVERLAP=0"})
	if rank, ok := env.rank(); ok {
		t.Errorf("the launcher inherits rank %d", rank)
	}
	if env["SLURM_OVERLAP"] != "0" || env["PET_STANDALONE"] != "1" {
		t.Errorf("got %v, want the user's SLURM_OVERLAP, and a port of torchrun's own", env)
	}
}

func TestTorchrunTakesAFreePortOnOneMachine(t *testing.T) {
	for line, want := range map[string]bool{
		"torchrun --master-addr=127.0.0.1":             true,
		"torchrun --master_port 29500 --nnodes 1":      true,
		"torchrun --nnodes=1 --rdzv-backend=c10d":      true,
		"torchrun --nnodes 2 --rdzv-endpoint=head:400": false,
		"torchrun --nnodes=16":                         false,
		"torchrun --nnodes=1:4":                        false,
	} {
		env := Launcher{Words: strings.Fields(line)}.environment(nil)
		if got := env["PET_STANDALONE"] == "1"; got != want {
			t.Errorf("%s: standalone is %t, want %t", line, got, want)
		}
	}
}
