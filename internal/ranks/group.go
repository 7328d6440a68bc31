package ranks

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/cordon-ci/cordon/isolate"
)

// The files of a rank.
const (
	orderFile  = "order"
	pipeFile   = "pipe"
	outputFile = "output" // there from when its shim starts
	endFile    = "end"
)

// folder is where a group and its shims meet.
type folder string

func (f folder) file(rank int, name string) string {
	return filepath.Join(string(f), strconv.Itoa(rank)+"."+name)
}

// order is what one rank's shim is to run.
type order struct {
	Args  []string
	Env   []change
	Ranks int // in the whole group
}

// writeOrder uses gob, since JSON would change an argument that is not UTF-8.
func writeOrder(path string, o order) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(o); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o600)
}

func readOrder(path string) (o order, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&o)
	}
	return o, err
}

// End is how a rank's command ended by itself.
type End struct {
	Exit isolate.Exit
	Time time.Time
	Err  string // why it could not be started, or its output not be kept
}

// end returns false if the rank is still running, was stopped, or never started.
func (f folder) end(rank int) (e End, ok bool) {
	data, err := os.ReadFile(f.file(rank, endFile))
	return e, err == nil && json.Unmarshal(data, &e) == nil // or it is still being written
}

// Group is the ranks of one run of a launcher.
type Group struct {
	// Command is the launcher's. The caller runs it.
	Command isolate.Command

	folder  folder
	members []member // by rank
}

// member is what a group keeps of one rank.
type member struct {
	pipe      *os.File
	copied    int64  // how much of its output file has been passed on
	lastWords []byte // what was left in its pipe
}

// NewGroup readies a launcher to run one of the commands on each rank. Env is the
// environment that they have in common, and they share the first one's working
// folder. The group's files go under scratch.
func NewGroup(l Launcher, env []string, commands []isolate.Command, scratch string) (*Group, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(scratch, "ranks")
	if err != nil {
		return nil, err
	}
	common := l.environment(env)
	g := &Group{
		Command: isolate.Command{Args: append(l.Command(), self, shimArg, dir), Env: common.pairs(), Dir: commands[0].Dir},
		folder:  folder(dir),
	}
	for rank, c := range commands {
		wanted := parseEnvironment(c.Env)
		wanted[Variable] = strconv.Itoa(rank)
		if err := g.add(order{c.Args, common.changesTo(wanted), len(commands)}); err != nil {
			g.Dismiss()
			return nil, fmt.Errorf("make the files of rank %d: %w", rank, err)
		}
	}
	return g, nil
}

// add makes the files of one more rank.
func (g *Group) add(o order) error {
	rank := len(g.members)
	pipe, err := makePipe(g.folder.file(rank, pipeFile))
	if err != nil {
		return err
	}
	g.members = append(g.members, member{pipe: pipe})
	return writeOrder(g.folder.file(rank, orderFile), o)
}

// Started reports whether the launcher has started a rank.
func (g *Group) Started(rank int) bool {
	_, err := os.Stat(g.folder.file(rank, outputFile))
	return err == nil
}

// End returns how a rank ended by itself, or false if it has not. A rank that
// has ended prints no more.
func (g *Group) End(rank int) (End, bool) { return g.folder.end(rank) }

// Dismiss makes each shim that has outlived the launcher end its command. It must
// be called once, and the ranks' ends and output can still be read afterwards.
func (g *Group) Dismiss() {
	for rank := range g.members {
		os.Remove(g.folder.file(rank, orderFile))
	}
	var draining sync.WaitGroup
	for rank := range g.members {
		draining.Go(g.members[rank].drain)
	}
	draining.Wait()
}
