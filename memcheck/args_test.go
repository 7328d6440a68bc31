package memcheck

import (
	"strings"
	"testing"
)

func TestLaterArgumentsReplaceEarlierOnes(t *testing.T) {
	const args = "--padding 64 --kernel-name kns=a --check-cache-control --padding=32 --kernel-name kns=b"
	const want = "--kernel-name kns=a --check-cache-control --padding=32 --kernel-name kns=b"
	if got := strings.Join(lastOfEach(strings.Fields(args)), " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
