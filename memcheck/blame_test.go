package memcheck

import (
	"strings"
	"testing"
)

func TestCordonsLibraryIsNeverBlamed(t *testing.T) {
	const log = `========= Program hit CUDA_ERROR_INVALID_VALUE (error 1) due to "invalid argument" on CUDA API call to cuGetProcAddress_v2.
=========     Saved host backtrace up to driver entry point at error
=========         Host Frame:  [0x16e0f] in libcordon-0123456789abcdef.so
=========         Host Frame:  [0xfbcc] in cydriver.so
`
	r, err := Read(strings.NewReader(log), "memcheck")
	if err != nil || len(r.Findings) != 1 || r.Findings[0].Origin != "cydriver.so" {
		t.Errorf("got %+v, %v", r.Findings, err)
	}
}
