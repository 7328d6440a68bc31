package ctest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// unwrap replaces the entry's command with the one that its "cmake -P" scripts
// would run, as far as they are known ones. CCCL nests its own in that of RAPIDS.
//
// The RAPIDS script must go even from an entry that runs whole. It would set
// CUDA_VISIBLE_DEVICES to a resource id, which counts among the GPUs that the
// process was given, and so trade those for whichever the machine has first.
func (e *entry) unwrap(env []string) {
	for {
		script, vars := cmakeScript(e.command)
		var inner []string
		switch mode, _ := framework.Lookup(env, "CCCL_TEST_MODE"); {
		case script == "run_gpu_test.cmake" && vars["command_to_run"] != "":
			inner = slices.Concat(cmakeList(vars["command_to_run"]), cmakeList(vars["command_args"]))
		case script == "ThrustRunTest.cmake" && vars["THRUST_BINARY"] != "":
			inner = []string{vars["THRUST_BINARY"]}
		// In any other mode, CCCL's script runs a sanitizer of its own.
		case script == "run_test.cmake" && vars["CCCL_SOURCE_DIR"] != "" && vars["TEST"] != "" && cmp.Or(vars["MODE"], mode, "none") == "none":
			inner = slices.Concat(cmakeList(vars["TEST"]), cmakeList(vars["ARGS"]))
			if slices.Contains([]string{"ON", "TRUE", "YES", "Y", "1"}, strings.ToUpper(vars["ALLOW_RUNNING_NO_TESTS"])) {
				inner = append(inner, "--allow-running-no-tests")
			}
		}
		if len(inner) == 0 {
			return
		}
		e.command, e.wrapped = inner, true
	}
}
