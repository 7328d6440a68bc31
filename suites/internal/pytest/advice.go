package pytest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

var missingModule = regexp.MustCompile(`ModuleNotFoundError: No module named '(\w+)'`)

// adviseOnImport explains a failure that `python -m pytest` would not have.
func (p *tree) adviseOnImport(o *framework.Outcome) {
	m := missingModule.FindStringSubmatch(o.Message)
	if m == nil || !o.Status.Red() {
		return
	}
	module := filepath.Join(p.Dir, m[1])
	if info, err := os.Stat(module); err == nil && info.IsDir() || framework.IsFile(module+".py") {
		o.Message += fmt.Sprintf("\n\n%s is in the current folder, which is on sys.path under `python -m pytest`, but not under pytest or cordon. "+
			"Set PYTHONPATH=. to put it there.", m[1])
	}
}

// adviseOnHelper explains why pytest fails a function that unittest takes for no test.
func adviseOnHelper(o *framework.Outcome) {
	if o.Status == result.Error && helperAsTest.MatchString(o.Message) {
		o.Message += "\n\nIf this is a helper, and the project's runner is unittest, give its suite `kind: unittest` in cordon.yaml."
	}
}

var helperAsTest = regexp.MustCompile(`fixture '(test|self)' not found`)

// adviseOnSlowSetUp explains why pytest-timeout may end a set-up that it lets be under pytest.
func adviseOnSlowSetUp(o *framework.Outcome) {
	if strings.HasPrefix(o.Message, "setup failed: Failed: Timeout") {
		o.Message += "\n\nEach process sets up its session and module fixtures, and so this test may pay for one that an earlier test pays for under pytest. " +
			"Pass -o timeout_func_only=true to time only the tests themselves."
	}
}

// timeoutBanner is the last thing that pytest-timeout's thread method prints,
// before it ends the process with exit code 1 and leaves pytest no time to report.
var timeoutBanner = regexp.MustCompile(`(?m)^\++ Timeout \++\s*\z`)

// recognizeTimeout gives its true status to a test that pytest-timeout ended.
func recognizeTimeout(o *framework.Outcome, r framework.ProcessResult) {
	if o.Status == result.Failed && !o.Finished && r.Exit.Code == 1 && timeoutBanner.MatchString(r.Output) {
		o.Status, o.Message = result.Timeout, "timed out, and pytest-timeout ended its process"
	}
}
