package ranks

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Placeholder stands for the number of ranks in a launcher's words.
const Placeholder = "{ranks}"

// Launcher says how to start some ranks. With no Words, there is one process,
// which is started directly.
type Launcher struct {
	Words []string
	Ranks int
}

// standard is the launcher that every MPI has.
var standard = []string{"mpiexec", "-n", Placeholder}

// With returns l for another number of ranks, unless that is 0. Several ranks get
// the standard launcher if they have none, and a launcher starts at least one.
func (l Launcher) With(ranks int) Launcher {
	if ranks > 0 {
		l.Ranks = ranks
	}
	switch {
	case l.Used():
		l.Ranks = l.Processes()
	case l.Ranks > 1:
		l.Words = standard
	default:
		l.Ranks = 0
	}
	return l
}

// Used reports whether there is a launcher at all.
func (l Launcher) Used() bool { return len(l.Words) > 0 }

// Processes returns how many processes it comes to.
func (l Launcher) Processes() int { return max(1, l.Ranks) }

// Command returns the words to put before a program.
func (l Launcher) Command() (words []string) {
	for _, word := range l.Words {
		words = append(words, strings.ReplaceAll(word, Placeholder, strconv.Itoa(l.Ranks)))
	}
	return words
}

// Key is equal for launchers that do the same.
func (l Launcher) Key() string { return strconv.Itoa(l.Ranks) + strings.Join(l.Words, "\x00") }

var (
	// launcherName allows for such names as mpirun.mpich and mpiexec.hydra.
	launcherName = regexp.MustCompile(`^((mpirun|mpiexec)([._-].+)?|orterun|prterun|srun|torchrun)$`)
	// countFlag matches a flag for the number of ranks, and that number if it is in the same word.
	countFlag = regexp.MustCompile(`^((?:--?np?|--ntasks|--nproc[-_]per[-_]node)=?)(\d*)$`)
	// nameFlag matches the flags whose value may well be the name of a program too, as "node" is.
	nameFlag = regexp.MustCompile(`^(--?(map-by|bind-to|rank-by|launcher|hosts?|partition|qos)|-[pqH])$`)
)

// IsLauncher reports whether a word names one of the launchers that [Split] knows.
func IsLauncher(word string) bool { return launcherName.MatchString(filepath.Base(word)) }

// Split divides a command into a launcher and what that starts on each rank,
// which begins at the first word that is a program. The launcher is not used if
// the command has none, does not give its number of ranks, or starts different
// programs on different ranks. Paths are relative to dir.
func Split(command []string, dir string) (l Launcher, rest []string) {
	at := slices.IndexFunc(command, IsLauncher)
	if at < 0 || slices.Contains(command, ":") {
		return Launcher{}, command
	}
	end := at + 1
	for end < len(command) && (nameFlag.MatchString(command[end-1]) || !isProgram(command[end], dir)) {
		end++
	}
	l.Words = slices.Clone(command[:end])
	for i := at + 1; i < end; i++ {
		switch m := countFlag.FindStringSubmatch(command[i]); {
		case m != nil && m[2] != "":
			l.Ranks, _ = strconv.Atoi(m[2])
			l.Words[i] = m[1] + Placeholder
		case m != nil && i+1 < end:
			l.Ranks, _ = strconv.Atoi(command[i+1])
			l.Words[i+1] = Placeholder
		}
	}
	if l.Ranks < 1 || l.Ranks > Most {
		return Launcher{}, command
	}
	return l, command[end:]
}

// Most bounds the ranks of a test, each of which costs cordon an open file and a buffer.
const Most = 1024

func isProgram(word, dir string) bool {
	executable := func(path string) bool {
		_, err := exec.LookPath(path)
		return err == nil
	}
	return executable(word) || executable(filepath.Join(dir, word))
}
