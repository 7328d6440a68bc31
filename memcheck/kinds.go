package memcheck

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/fault"
	"github.com/cordon-ci/cordon/internal/result"
)

// The kinds that get special treatment. shapes lists them all.
const (
	kindAPIError          = finding.APIError
	kindRace              = finding.Race
	kindAssert            = "assert"
	kindUninitializedRead = "uninitialized-read"
	kindUninitializedCopy = "uninitialized-copy"
	kindInvalidCopy       = "invalid-copy"
)

// shape is one sort of report, known by its first line in text or its
// description in XML. The groups space, size, api, error and frame fill in the finding.
type shape struct {
	kind, tool string
	where      check.Site
	first      *regexp.Regexp
}

// Short names keep the table of shapes readable.
const onHost, inKernel, killsKernel, stopsItself = check.OnHost, check.InKernel, check.KillsKernel, check.StopsItself

const (
	ofSize = `of size (?P<size>[\d,]+)`
	space  = `(?:__(?P<space>\w+?)__ )?`
	level  = `^(?i:(?:error|warn|warning|info|fatal) ?: ?)?`
)

var shapes = []shape{
	{"invalid-read", "memcheck", killsKernel, regexp.MustCompile(`^Invalid ` + space + `(?:\w+ )?read ` + ofSize)},
	{"invalid-write", "memcheck", killsKernel, regexp.MustCompile(`^Invalid ` + space + `(?:\w+ )?write ` + ofSize)},
	{"invalid-atomic", "memcheck", killsKernel, regexp.MustCompile(`^Invalid ` + space + `(?:[\w-]+ )?atomic (?:\w+ )?` + ofSize)},
	{"invalid-access", "memcheck", killsKernel, regexp.MustCompile(`^Invalid ` + space + `[\w ?-]*?` + ofSize)},
	{kindAPIError, "memcheck", onHost, regexp.MustCompile(`^Program hit (?P<error>.+?)(?: \(error \d+\))?(?: due to ".*")? on CUDA API call(?: to (?P<api>\w+))?`)},
	{kindAPIError, "memcheck", onHost, regexp.MustCompile(`^CUDA API (?:Error|Warning): `)},
	{kindUninitializedRead, "initcheck", inKernel, regexp.MustCompile(`^Uninitialized ` + space + `memory read ` + ofSize)},
	{kindUninitializedCopy, "initcheck", onHost, regexp.MustCompile(`^Host API (?:uninitialized memory access|memory access error at .* ` + ofSize + `)`)},
	{kindInvalidCopy, "initcheck", onHost, regexp.MustCompile(`^Host API invalid`)},
	{"unused-memory", "initcheck", onHost, regexp.MustCompile(`^Unused (?:\w+ )?memory in allocation(?: .*` + ofSize + `)?`)},
	{"leak", "memcheck", onHost, regexp.MustCompile(`^Leaked (?:(?P<size>[\d,]+) bytes|an? )`)},
	{kindRace, "racecheck", inKernel, regexp.MustCompile(level + `(?:\(.*?\) ?)*(?:Race (?:reported between|condition)|Potential \w+ hazard detected)`)},
	{"cluster-access", "racecheck", inKernel, regexp.MustCompile(level + `Potential invalid ` + space + `\w+ ` + ofSize)},
	{"barrier", "synccheck", killsKernel, regexp.MustCompile(`^(?:Barrier|Warpgroup[\w ]*) error`)},
	{"use-after-free", "memcheck", inKernel, regexp.MustCompile(`^Use-after-free(?: on allocation ` + ofSize + `)?`)},
	{"use-before-alloc", "memcheck", inKernel, regexp.MustCompile(`^Use-before-alloc(?: on allocation ` + ofSize + `)?`)},
	{"free-before-alloc", "memcheck", onHost, regexp.MustCompile(`^Free-before-alloc(?: on allocation ` + ofSize + `)?`)},
	{"deadlock", "racecheck", inKernel, regexp.MustCompile(level + `Deadlock detected in (?:.* at (?P<frame>[^(].*))?`)},
	{"device-heap", "memcheck", killsKernel, regexp.MustCompile(`^Malloc/Free \w+ encountered`)},
	{"tensor-memory", "memcheck", killsKernel, regexp.MustCompile(level + `Tensor [Mm]emory\b`)},
	{kindAssert, "memcheck", stopsItself, regexp.MustCompile(`(?i)^(?:warp )?assert$`)},
	{"stack-overflow", "memcheck", killsKernel, regexp.MustCompile(`(?i)^(?:(?:warp|lane|user|hardware|syscall) )*stack overflow$`)},
	{"hardware-exception", "memcheck", killsKernel, regexp.MustCompile(`(?i)^(?:(?:warp|lane|device|cluster) )?` +
		`(?:(?:illegal|misaligned|out.of.range|invalid) (?:shared or local )?(?:address|instruction|pc)(?: space| parameter)?|trace/breakpoint trap|target block not present)$`)},
}

var warning = regexp.MustCompile(`^(?i:warn|info|CUDA API Warning|Malloc/Free warning)`)

// record is one report as the sanitizer printed it.
type record struct {
	result.Finding
	where      check.Site
	details    []string
	backtraces int
	scopeless  bool // its device functions have lost their namespaces, as in XML
	bytes      int  // about how much memory it holds
}

// newRecord returns the record that begins with this line. Its Kind is empty
// if no report is known to begin so.
func newRecord(line string) *record {
	r := &record{bytes: len(line)}
	for _, s := range shapes {
		m := s.first.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		group := func(name string) string {
			if i := s.first.SubexpIndex(name); i >= 0 {
				return m[i]
			}
			return ""
		}
		r.Kind, r.Tool, r.Summary, r.where = s.kind, s.tool, line, s.where
		r.Space, r.Size, r.API, r.Error = group("space"), number(group("size")), group("api"), group("error")
		if frame := group("frame"); frame != "" {
			r.Device = []result.Frame{parseFrame(frame)}
		}
		r.Warning = warning.MatchString(line)
		ends := s.where == killsKernel || s.where == stopsItself
		r.Fatal = ends && !r.Warning || fault.IsFatal(r.Error) || strings.HasPrefix(line, "CUDA API Error: Sticky error")
		break
	}
	return r
}

// number reads a count, which may have separators. One that is too large
// becomes the largest that can still be added up; anything else is 0.
func number(s string) int64 {
	const bits = 48
	n, _ := strconv.ParseInt(strings.ReplaceAll(s, ",", ""), 10, bits)
	return n
}
