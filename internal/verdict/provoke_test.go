package verdict_test

import (
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func TestATestThatPassesGetsEachChangeThatProvokes(t *testing.T) {
	const (
		passes, fails = ": passed two-streams", ": failed two-streams"
		first         = "batch fast" + passes + ", provoke +held_stream_1 -batch -fast_start"
		second        = ", provoke +held_stream_2 -held_stream_1"
		without       = ", confirm -held_stream_2"
		proof         = without + passes + ", recur +held_stream_2" + fails
	)
	tellAll(t, []tale{
		{plain, ": passed", result.Passed, ""},
		{plain, fails, result.Failed, ""},
		{plain, ": skipped two-streams", result.Skipped, ""},
		{plain, first + passes + second + passes, result.Passed, ""},
		{plain, first + passes + second + fails + proof, result.Failed, "missing-wait"},
		{plain, "batch fast: passed pinned, provoke +held_stream_1 -batch +fast_start: passed pinned", result.Passed, ""},
		{plain, "fast: passed pinned, provoke: failed pinned, confirm +fast_start: passed pinned, recur: failed pinned", result.Failed, "missing-wait"},
		{retrying, first + passes + second + fails + proof, result.Failed, "missing-wait"},
		{retrying, first + passes + second + fails + " fault" + proof, result.Failed, "missing-wait"},
		{retrying, first + passes + second + passes + " fault", result.Failed, "a kernel faulted"},
		{plain, first + passes + second + fails + without + passes + ", recur" + passes, result.Failed, "stream 2 held back, but not every time"},
		{plain, first + passes + second + fails + without + fails, result.Failed, "failed"},
		{retrying, first + passes + second + fails + without + fails + ", retry" + fails, result.Failed, ""},
		{plain, first + ": skipped two-streams, confirm" + passes + second + passes, result.Passed, ""},
		{retrying, fails + ", retry" + passes + ", provoke" + passes + second + fails + proof, result.Failed, "missing-wait"},
	})
}
