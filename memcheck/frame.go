package memcheck

import (
	"regexp"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/result"
)

// The parts of a frame, in the order in which parseFrame takes them off.
var (
	inModule     = regexp.MustCompile(`^(.*?) ?\[0x[0-9a-f]+\](?: in (.+))?$`)             // f [0x1f] in libx.so
	moduleFirst  = regexp.MustCompile(`^([^\s(]+) \((.+) \+ 0x[0-9a-f]+\)$`)               // libx.so (f + 0x1f)
	moduleAlone  = regexp.MustCompile(`^(?:[^\s(:]*/[^\s(:]+|\S+\.(?:so[.\d]*|dll|exe))$`) // ./a.out
	addressFirst = regexp.MustCompile(`^0x[0-9a-f]+(?: in |$)`)                            // 0x1f in f
	kernelLast   = regexp.MustCompile(`^(.+?) \([^ )].* : 0x[0-9a-f]+\)$`)                 // f (kernel : 0x1f)
	sourceFirst  = regexp.MustCompile(`^((?:\w:)?[^:(<]+):(\d+):(.*)$`)                    // a.cu:12:f
	sourceLast   = regexp.MustCompile(`^(?:(.*?) )?in (.+):(\d+)$`)                        // f in a.cu:12
	offsetLast   = regexp.MustCompile(`[+:]0x[0-9a-f]+$`)                                  // f+0x1f
)

// parseFrame reads a host or device frame in the layout of any release since cuda-memcheck.
func parseFrame(text string) result.Frame {
	var f result.Frame
	if m := inModule.FindStringSubmatch(text); m != nil {
		text, f.Module = m[1], m[2]
	}
	if m := moduleFirst.FindStringSubmatch(text); m != nil {
		f.Module, text = m[1], m[2]
	} else if f.Module == "" && moduleAlone.MatchString(text) {
		f.Module, text = text, ""
	}
	text = addressFirst.ReplaceAllString(text, "")
	text = kernelLast.ReplaceAllString(text, "$1")
	if m := sourceFirst.FindStringSubmatch(text); m != nil {
		f.File, f.Line, text = m[1], int(number(m[2])), m[3]
	} else if m := sourceLast.FindStringSubmatch(text); m != nil {
		text, f.File, f.Line = m[1], m[2], int(number(m[3]))
	}
	f.Func = offsetLast.ReplaceAllString(text, "")
	return finding.Tidy(f)
}

// maxCached holds the distinct frames of a large program.
const maxCached = 8 << 20

// frameCache parses each distinct frame once: a long log repeats a few of them.
type frameCache struct {
	frames map[string]result.Frame
	bytes  int
}

func (c *frameCache) parse(text []byte) result.Frame {
	if f, ok := c.frames[string(text)]; ok {
		return f
	}
	if c.frames == nil || c.bytes > maxCached {
		*c = frameCache{frames: map[string]result.Frame{}}
	}
	key := string(text)
	c.frames[key] = parseFrame(key)
	c.bytes += len(key) + frameOverhead
	return c.frames[key]
}
