package ranks

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// syntax is as much of a launcher's command line as it takes to find where that ends.
// Flags are written without their dashes, since most may have one or two.
type syntax struct {
	name  *regexp.Regexp
	count []string // the flags for the number of ranks
	// single and pair are the flags that take one word and two. Those that take a number
	// are left out, since a number is not mistaken for a program, as "node" or "false" is.
	single, pair []string
}

var syntaxes = []syntax{
	{ // Open MPI, MPICH and Intel MPI, under such names as mpirun.mpich too
		name:  regexp.MustCompile(`^((mpirun|mpiexec)([._-].+)?|orterun|prterun)$`),
		count: strings.Fields("n np c"),
		single: strings.Fields(`map-by bind-to rank-by membind topolib H host hosts f hostfile machinefile default-hostfile rf rankfile
			x envlist genvlist wd wdir path prefix preload-files launch-agent launcher launcher-exec bootstrap bootstrap-exec rmk
			demux iface localhost personality debugger am tune stdin output output-filename xml-file outfile-pattern errfile-pattern
			prepend-pattern report-pid report-uri display runtime-options`),
		pair: strings.Fields("mca gmca omca gomca prtemca pmixmca gpmixmca env genv"),
	},
	{
		name:  regexp.MustCompile(`^srun$`),
		count: strings.Fields("n ntasks"),
		single: strings.Fields(`A account p partition q qos J job-name M clusters C constraint w nodelist x exclude F nodefile L licenses
			D chdir i input o output e error m distribution prolog epilog task-prolog task-epilog mpi gres export comment container
			reservation prefer wckey hint network cpu-bind gpu-bind mem-bind uid gid`),
	},
	{
		name:  regexp.MustCompile(`^torchrun$`),
		count: strings.Fields("nproc-per-node nproc_per_node"),
		single: strings.Fields(`role rdzv-id rdzv_id rdzv-backend rdzv_backend rdzv-endpoint rdzv_endpoint master-addr master_addr
			local-addr local_addr log-dir log_dir start-method start_method`),
	},
}

func syntaxOf(word string) *syntax {
	for i, s := range syntaxes {
		if s.name.MatchString(filepath.Base(word)) {
			return &syntaxes[i]
		}
	}
	return nil
}

// IsLauncher reports whether a word names one of the launchers that [Split] knows.
func IsLauncher(word string) bool { return syntaxOf(word) != nil }

// flagWord matches a flag's name, and a number that is joined to it as in -n4 or --ntasks=4.
var flagWord = regexp.MustCompile(`^--?([A-Za-z_-]+)(?:=?(\d+))?$`)

// Split divides a command into a launcher and what that starts on each rank, which
// begins at the first word that is a program and no flag's value. The launcher is not
// used if the command has none, does not give its number of ranks, or starts different
// programs on different ranks. Paths are relative to dir.
func Split(command []string, dir string) (l Launcher, rest []string) {
	at := slices.IndexFunc(command, IsLauncher)
	if at < 0 || slices.Contains(command, ":") {
		return Launcher{}, command
	}
	s, words := syntaxOf(command[at]), slices.Clone(command)
	for at++; at < len(words) && !isProgram(words[at], dir); at++ {
		m := flagWord.FindStringSubmatch(words[at])
		if m == nil {
			continue
		}
		switch flag, number := m[1], m[2]; {
		case slices.Contains(s.count, flag) && number != "":
			l.Ranks, _ = strconv.Atoi(number)
			words[at] = strings.TrimSuffix(words[at], number) + Placeholder
		case number != "", at+1 == len(words):
		case slices.Contains(s.count, flag):
			at++
			l.Ranks, _ = strconv.Atoi(words[at])
			words[at] = Placeholder
		case slices.Contains(s.single, flag):
			at++
		case slices.Contains(s.pair, flag):
			at += 2
		}
	}
	if l.Ranks < 1 || l.Ranks > Most || at > len(words) {
		return Launcher{}, command
	}
	l.Words = words[:at:at]
	return l, command[at:]
}

func isProgram(word, dir string) bool {
	executable := func(path string) bool {
		_, err := exec.LookPath(path)
		return err == nil
	}
	return executable(word) || executable(filepath.Join(dir, word))
}
