package pytest

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// address is how the plugin finds a test again in another process. Its fields
// are described in cordon_request.py.
type address struct {
	Name     string `json:"name"`
	NodeID   string `json:"nodeid"`
	Path     string `json:"path"`
	Namesake int    `json:"namesake"`
	Ordinal  int    `json:"ordinal"`
	Siblings int    `json:"siblings"`
	Rank     int    `json:"rank"`
	Contents string `json:"contents"`
}

// request is the plugin's one argument. Its fields are described there.
type request struct {
	Mode     string    `json:"mode"`
	Args     []string  `json:"args"`
	Shared   string    `json:"shared"`
	Fed      bool      `json:"fed,omitempty"`
	Enough   float64   `json:"enough,omitempty"`
	MaxFail  int       `json:"maxfail,omitempty"`
	Slowdown float64   `json:"slowdown,omitempty"`
	Tests    []address `json:"tests,omitempty"`
	Sharded  bool      `json:"sharded,omitempty"`
	Seed     uint32    `json:"seed"`
	Fatal    []int     `json:"fatal_errors"`
	Skipped  []string  `json:"skipped_files,omitempty"`
}

// seed is the run's one seed for pytest-randomly. Parents start beside the
// listing, too early to learn the one that it would draw.
var seed = rand.Uint32()

// record is a line of the file that the plugin writes beside the request.
type record struct {
	Event string
	address
	Line     int
	Status   result.Status
	Message  string
	Doubt    string // why its id can't be relied on
	Duration result.Seconds
	Fault    int
	Marks    *marks
	Marked   int // the place of a test's marks among the records of those

	Key, Value string      // of a property
	Risk       result.Risk // of a caveat

	Measured *result.CodeCoverage // by a shard

	Deselected int
	Coverage   bool
	Unsafe     string
	Preload    []string
	Entangled  bool     // what collecting does outside its process would be undone as another ends
	ReadsSlot  bool     `json:"reads_slot"`
	Items      int      // how many tests the session has
	Made       []string // by collecting, outside TMPDIR
	Libraries  []string // the shared libraries that collecting loaded
	Files      []string // the project's modules and settings
	Skipped    []string `json:"skipped_files"` // as in a request
}

func (p *tree) command(l framework.Launch, r request) (isolate.Command, error) {
	r.Args, r.Shared, r.Fatal = slices.Concat(p.Paths, p.Args), p.Scratch, fault.Codes()
	if p.NoTarget { // pytest then goes by its other arguments, or by testpaths
		r.Args = slices.Clone(p.Args)
	}
	r.Args = append(r.Args, l.Args...)
	if !p.Repeating {
		r.Seed = seed
	}
	if p.Keyword != "" {
		r.Args = append(r.Args, "-k", p.Keyword)
	}
	if p.Marker != "" {
		r.Args = append(r.Args, "-m", p.Marker)
	}
	for _, c := range l.Cases {
		r.Tests = append(r.Tests, p.tests[c.Name])
	}
	data, err := json.Marshal(r)
	if err != nil {
		return isolate.Command{}, err
	}
	file := filepath.Join(l.Scratch, "request.json")
	return isolate.Command{
		// Unbuffered, so that a crash loses no output.
		Args: []string{p.Python, "-u", filepath.Join(p.Scratch, "cordon_pytest", "cordon_main.py"), file},
		// Ids made from sets must be the same in every process. The user's own seed wins.
		Env: slices.Concat([]string{"PYTHONHASHSEED=0"}, l.Env),
		Dir: p.Dir,
	}, os.WriteFile(file, data, 0o600)
}

// ask runs the plugin for something other than tests.
func (p *tree) ask(exec framework.Exec, r request) ([]record, framework.ProcessResult, error) {
	scratch, err := os.MkdirTemp(p.Scratch, r.Mode)
	if err != nil {
		return nil, framework.ProcessResult{}, err
	}
	// An empty TMPDIR lets the plugin see whether collecting leaves files there.
	tmp := filepath.Join(scratch, "tmp")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return nil, framework.ProcessResult{}, err
	}
	c, err := p.command(framework.Launch{Env: append(slices.Clone(p.Env), "TMPDIR="+tmp), Scratch: scratch}, r)
	if err != nil {
		return nil, framework.ProcessResult{}, err
	}
	exit, output, err := exec(c)
	records, errRead := readRecords(scratch)
	return records, framework.ProcessResult{Exit: exit, Output: output}, cmp.Or(err, errRead)
}

func readRecords(scratch string) ([]record, error) {
	return framework.ReadRecords[record]("pytest's record", filepath.Join(scratch, "records.jsonl"))
}
