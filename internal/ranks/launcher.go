package ranks

import (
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

// Most bounds the ranks of a test, each of which costs cordon an open file and a buffer.
const Most = 1024
