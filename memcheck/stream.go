package memcheck

import (
	"bytes"
	"regexp"
)

// maxStreams is more than the ranks of any job, or the tests of any ctest log.
const maxStreams = 1 << 17

// stream is the lines of one process. In a log of several, a launcher may have
// put a tag before each line.
type stream struct {
	folder
	record  *record // being read, if any
	open    bool    // its lines go on: no empty line has followed them
	running int     // runs that began here and have not ended

	raceCounted bool // the last summary was racecheck's, which itself tells how many went unprinted
}

// tag matches those of Open MPI ("[1,0]<stdout>:"), of MPICH, torchrun and
// pytest-xdist ("[0]", "[rank0]", "[gw0]"), of srun and ctest ("0: "), and of
// docker compose ("worker-1 |").
var tag = regexp.MustCompile(`\[[a-z_]*\d+(?:,\d+)?\]|(?:^|\s)\d+: |[\w-]*[-_]\d+ +\|`)

// streamOf returns the stream of a line that has this prefix before the
// sanitizer's marker. A program's unfinished line may look like a tag, so a new
// tag counts only on the banner that begins a run, or if no stream fits.
func (p *parser) streamOf(prefix []byte, banner bool) *stream {
	tags := tag.FindAll(prefix, -1)
	name := func(n int) string { return string(bytes.Join(bytes.Fields(bytes.Join(tags[:n], nil)), nil)) }
	for n := len(tags); n >= 0; n-- {
		if s := p.byTag[name(n)]; s != nil {
			return s
		}
		if banner {
			break
		}
	}
	if len(p.streams) == maxStreams {
		p.problem("the log holds the lines of more than %d processes", maxStreams)
		return p.streams[0]
	}
	s := &stream{folder: folder{tool: p.tool, findings: &p.findings}}
	p.streams, p.byTag[name(len(tags))] = append(p.streams, s), s
	return s
}
