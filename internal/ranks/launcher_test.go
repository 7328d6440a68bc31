package ranks

import (
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		command, launcher string
		ranks             int
	}{
		{"mpirun -n 2 sh -n 5", "mpirun -n {ranks}", 2},
		{"/opt/bin/mpiexec.hydra -np 16 sh", "/opt/bin/mpiexec.hydra -np {ranks}", 16},
		{"mpirun --mca btl self -x A=b --np 3 --oversubscribe sh", "mpirun --mca btl self -x A=b --np {ranks} --oversubscribe", 3},
		{"mpirun -n 2 --mca pml_ucx_verbose false sh", "mpirun -n {ranks} --mca pml_ucx_verbose false", 2},
		{"mpiexec -genv FAST true -n 2 -wdir test sh", "mpiexec -genv FAST true -n {ranks} -wdir test", 2},
		{"mpirun -n 2 -x A -q sh", "mpirun -n {ranks} -x A -q", 2},
		{"mpirun -c 2 sh -c 5", "mpirun -c {ranks}", 2},
		{"srun -n 2 -c 8 -J test sh", "srun -n {ranks} -c 8 -J test", 2},
		{"srun -c 8 sh", "", 0},
		{"mpirun -n 2 --mca btl", "", 0},
		{"srun -N1 -n4 sh", "srun -N1 -n{ranks}", 4},
		{"srun --ntasks=2 -p test sh", "srun --ntasks={ranks} -p test", 2},
		{"torchrun --nproc_per_node 2", "torchrun --nproc_per_node {ranks}", 2},
		{"env A=b mpirun -n 2 sh", "env A=b mpirun -n {ranks}", 2},
		{"mpirun sh", "", 0},
		{"mpirun -n 0 sh", "", 0},
		{"mpirun -n 100000 sh", "", 0},
		{"torchrun --nproc-per-node gpu", "", 0},
		{"mpirun -n 1 sh : -n 2 true", "", 0},
		{"sh -n 2", "", 0},
	} {
		l, rest := Split(strings.Fields(c.command), t.TempDir())
		if got := strings.Join(l.Words, " "); got != c.launcher || l.Ranks != c.ranks {
			t.Errorf("%s: got %q with %d ranks, want %q with %d", c.command, got, l.Ranks, c.launcher, c.ranks)
		}
		if got := strings.Join(append(l.Command(), rest...), " "); got != c.command {
			t.Errorf("%s: its parts make %s", c.command, got)
		}
	}
}
