package ranks

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Variable tells a command its rank, whichever launcher started it.
const Variable = "CORDON_RANK"

// rankVariables are where launchers put a process's rank. Where one launcher runs
// inside another's job, that of the inner one comes first.
var rankVariables = []string{
	"RANK", // torchrun
	"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
	"PALS_RANKID", "ALPS_APP_PE", "JSM_NAMESPACE_RANK", "FLUX_TASK_RANK", "SLURM_PROCID",
}

// environment is a process's variables, by name.
type environment map[string]string

func parseEnvironment(pairs []string) environment {
	env := environment{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

func (env environment) pairs() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

// rank returns the rank that a launcher gave the process.
func (env environment) rank() (rank int, ok bool) {
	for _, name := range rankVariables {
		if rank, err := strconv.Atoi(env[name]); err == nil {
			return rank, true
		}
	}
	return 0, false
}

// severalMachines matches the flag by which torchrun is told to meet its like on other machines.
var severalMachines = regexp.MustCompile(` --nnodes[= ]([^1]|1\S)`)

// environment returns the launcher's own, given that of its ranks.
func (l Launcher) environment(pairs []string) environment {
	env := environment{
		"PET_NO_PYTHON": "1", // torchrun's --no-python, as the shim is no script
		// Open MPI would bind the ranks of all the tests that run at once to the same cores.
		"OMPI_MCA_hwloc_base_binding_policy":    "none",
		"PRTE_MCA_hwloc_default_binding_policy": "none",
		"SLURM_OVERLAP":                         "1", // or a test's time would run out while srun waits for another's CPUs
		"SLURM_KILL_BAD_EXIT":                   "1", // srun too is to end the job if a shim gives up
	}
	if !severalMachines.MatchString(strings.Join(l.Words, " ")) {
		env["PET_STANDALONE"] = "1" // torchrun then takes a free port, and not the same for every test
	}
	maps.Copy(env, parseEnvironment(pairs))
	// cordon may itself be a rank of some job, which no shim must take for its own.
	for _, name := range rankVariables {
		delete(env, name)
	}
	return env
}

// change is how one variable of a rank's command differs from its launcher's.
type change struct {
	Name     string
	From, To value
}

// value is that of a variable, which may not be set.
type value struct {
	Text string
	Set  bool
}

func (env environment) lookup(name string) value {
	text, set := env[name]
	return value{text, set}
}

// changesTo returns what turns env into wanted.
func (env environment) changesTo(wanted environment) (changes []change) {
	both := maps.Clone(env)
	maps.Copy(both, wanted)
	for name := range both {
		if from, to := env.lookup(name), wanted.lookup(name); from != to {
			changes = append(changes, change{name, from, to})
		}
	}
	return changes
}

// apply makes a change to the environment that a launcher has passed on. The
// launcher may have set the same variable, as "mpirun -x LD_PRELOAD=..." does.
// Checkers only add to such lists, so both values are kept.
func (env environment) apply(c change) {
	given := env.lookup(c.Name)
	switch setByLauncher := given.Set && given != c.From; {
	case !setByLauncher && c.To.Set:
		env[c.Name] = c.To.Text
	case !setByLauncher:
		delete(env, c.Name)
	case c.To.Set && !slices.Contains(rankVariables, c.Name):
		env[c.Name] = given.Text + ":" + c.To.Text
	}
}
