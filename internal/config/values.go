package config

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/yamlfile"

	"github.com/cordon-ci/cordon/internal/ranks"
)

// Duration is a time written as 90, 90s or 1h30m.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ReplaceAll(string(text), " ", "")
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	v, err := time.ParseDuration(s)
	if err != nil || v < 0 {
		return fmt.Errorf("%q is not a time such as 90, 90s or 1h30m", text)
	}
	d.Duration = v
	return nil
}

// text returns the duration as a person would write it: 90 seconds as 1m30s, 2 as 2, an hour as 1h.
func (d Duration) text() string {
	if d.Duration < time.Minute {
		return strconv.FormatFloat(d.Seconds(), 'f', -1, 64)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// Isolation says which tests share a process.
type Isolation string

// The isolations.
const (
	PerTest  Isolation = "test"
	PerFile  Isolation = "file"
	PerBatch Isolation = "batch"
)

// Isolations lists their names.
func Isolations() []string { return []string{string(PerTest), string(PerFile), string(PerBatch)} }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Isolation) UnmarshalText(text []byte) error {
	if !slices.Contains(Isolations(), string(text)) {
		return yamlfile.Unknown("value", string(text), Isolations())
	}
	*i = Isolation(text)
	return nil
}

// Factor is a number that multiplies something.
type Factor float64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Factor) UnmarshalText(text []byte) error {
	const most = 1000 // far beyond any sanitizer's slowdown
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(v) || v <= 0 || v > most {
		return fmt.Errorf("%q is not a number above 0 and up to %d", text, most)
	}
	*f = Factor(v)
	return nil
}

// GPURequest is how much GPU a test asks for. The zero value asks for nothing,
// and takes a part of a GPU if there is one.
type GPURequest struct {
	None    bool
	Count   int // of GPUs that it requires
	Whole   bool
	PerRank bool // Count is to be the test's number of ranks
	Share   float64
	Memory  int64
}

var gpuAmount = regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?) ?(%|[MG]i?B?)$`)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *GPURequest) UnmarshalText(text []byte) error {
	const mostGPUs = 1024
	s := string(text)
	n, err := strconv.Atoi(s)
	amount := gpuAmount.FindStringSubmatch(s)
	switch {
	case s == "none" || s == "0":
		*r = GPURequest{None: true}
	case s == "any":
		*r = GPURequest{Count: 1}
	case s == "whole":
		*r = GPURequest{Count: 1, Whole: true}
	case s == "per-rank":
		*r = GPURequest{Count: 1, Whole: true, PerRank: true}
	case err == nil && n > 0 && n <= mostGPUs:
		*r = GPURequest{Count: n, Whole: true}
	case amount == nil:
		return fmt.Errorf("%q is not none, any, whole, per-rank, a number of whole GPUs, a share such as 30%%, or memory such as 8GiB", s)
	default:
		v, _ := strconv.ParseFloat(amount[1], 64)
		switch *r = (GPURequest{Count: 1}); amount[2][0] {
		case '%':
			r.Share = v / 100
		case 'M':
			r.Memory = int64(v * (1 << 20))
		case 'G':
			r.Memory = int64(v * (1 << 30))
		}
		if r.Share > 1 {
			return fmt.Errorf("%q is more than a GPU; ask for a number of whole ones", s)
		}
	}
	return nil
}

// RankCount is how many processes a test is, or 0 if the config does not say.
type RankCount int

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *RankCount) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 || n > ranks.Most {
		return fmt.Errorf("%q is not a number from 1 to %d", text, ranks.Most)
	}
	*r = RankCount(n)
	return nil
}

// Shard is one of several equal parts of a selection, or the zero Shard.
type Shard struct {
	Index, Count int
	auto         bool
	// SharesFolder is set in a Slurm job array, whose tasks see one checkout.
	SharesFolder bool
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Shard) UnmarshalText(text []byte) error {
	const most = 100_000
	if *s = (Shard{auto: string(text) == "auto"}); s.auto || len(text) == 0 {
		return nil
	}
	index, count, _ := strings.Cut(string(text), "/")
	s.Index, _ = strconv.Atoi(index)
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count || s.Count > most {
		return fmt.Errorf("%q is neither auto nor I/N with I from 1 to N", text)
	}
	return nil
}

func (s Shard) text() string {
	switch {
	case s.auto:
		return "auto"
	case s.Count == 0:
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// resolve reads an automatic shard from the variables of Slurm, Buildkite or GitLab.
func (s *Shard) resolve(getenv func(string) string) error {
	number := func(name string) int {
		n, _ := strconv.Atoi(getenv(name))
		return n
	}
	defer func() { s.SharesFolder = s.Count > 0 && getenv("SLURM_ARRAY_TASK_ID") != "" }()
	index, count := number("CI_NODE_INDEX"), number("CI_NODE_TOTAL")
	switch {
	case !s.auto:
		return nil
	case getenv("SLURM_ARRAY_TASK_ID") != "":
		index, count = number("SLURM_ARRAY_TASK_ID")-number("SLURM_ARRAY_TASK_MIN")+1, number("SLURM_ARRAY_TASK_COUNT")
	case getenv("BUILDKITE_PARALLEL_JOB_COUNT") != "":
		index, count = number("BUILDKITE_PARALLEL_JOB")+1, number("BUILDKITE_PARALLEL_JOB_COUNT")
	case count == 0:
		return fmt.Errorf("--shard auto needs GitLab's CI_NODE_TOTAL, a Buildkite step with parallelism or a Slurm job array; elsewhere write --shard I/N")
	case count == 1:
		index = 1 // GitLab sets no index without parallel
	}
	if err := s.UnmarshalText(fmt.Appendf(nil, "%d/%d", index, count)); err != nil {
		return fmt.Errorf("--shard auto: %w", err)
	}
	return nil
}
