package worker

import (
	"fmt"
	"syscall"
)

// Open files that a run needs. Short of them, cordon could neither read a
// test's record nor find its processes in order to end them.
const (
	filesPerRun  = 64 // the journal, NVML's devices, the self-test's keeper and the driver's
	filesPerSlot = 16 // a fork parent's pipes and FIFOs, a log, and a keeper being started
)

// Fit returns how many of the slots the limit on open files has room for, and
// a warning if that is fewer.
func Fit(slots int) (fit int, warning string, err error) {
	var limit syscall.Rlimit // which Go has raised to the hard limit
	need := uint64(filesPerRun + slots*filesPerSlot)
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil || limit.Cur >= need {
		return slots, "", err
	}
	why := fmt.Sprintf("the limit on open files is %d; raise it to %d with ulimit -n", limit.Cur, need)
	if fit = (int(limit.Cur) - filesPerRun) / filesPerSlot; fit < 1 {
		return 0, "", fmt.Errorf("no test can run, as %s", why)
	}
	return fit, fmt.Sprintf("-j is %d and not %d, as %s", fit, slots, why), nil
}
