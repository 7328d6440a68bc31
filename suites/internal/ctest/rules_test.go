package ctest

import (
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

func TestARuleIgnoresTheMarkOfACut(t *testing.T) {
	rules, err := newRules(properties{Pass: []string{"[0-9]+ bytes"}})
	if err != nil {
		t.Fatal(err)
	}
	r := framework.ProcessResult{Output: clip.String(strings.Repeat("x", 100), 10), Cut: true}
	if o := rules.whole(framework.Outcome{Status: result.Passed}, r); o.Status != result.Error {
		t.Errorf("got %+v, want an error", o)
	}
}
