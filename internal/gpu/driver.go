package gpu

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

// The driver is loaded at run time, so that cordon starts without one.
static void *driver;

#define CALL(name, types, ...) do { \
	int (*f) types = (int (*) types)dlsym(driver, name); \
	int error = f ? f(__VA_ARGS__) : -1; \
	if (error) return error; \
} while (0)

static int start_driver(void) {
	if (!driver && !(driver = dlopen("libcuda.so.1", RTLD_LAZY))) return -1;
	CALL("cuInit", (unsigned), 0);
	return 0;
}

static int device_uuid(int device, unsigned char *uuid) {
	CALL("cuDeviceGetUuid", (unsigned char *, int), uuid, device);
	return 0;
}

// Gives the kernel a buffer of the size, and runs one thread of it.
static int launch(const char *ptx, const char *name, size_t size) {
	void *context, *module, *kernel;
	uint64_t buffer;
	void *arguments[] = {&buffer};
	CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
	CALL("cuCtxSetCurrent", (void *), context);
	CALL("cuModuleLoadData", (void **, const char *), &module, ptx);
	CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, name);
	CALL("cuMemAlloc_v2", (uint64_t *, size_t), &buffer, size);
	CALL("cuLaunchKernel", (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
		kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
	CALL("cuCtxSynchronize", (void));
	return 0;
}

// Has a stream clear a byte of host memory, and reads that byte with no wait but a short sleep.
// The first time round warms the driver up.
static int clear_without_waiting(int *late) {
	void *context, *byte;
	CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
	CALL("cuCtxSetCurrent", (void *), context);
	CALL("cuMemHostAlloc", (void **, size_t, unsigned), &byte, 1, 0);
	// A busy host may oversleep any delay, so it has several tries.
	for (int try = 0; try < 10 && !*late; try++) {
		*(volatile char *)byte = 1;
		CALL("cuMemsetD8Async", (void *, unsigned char, size_t, void *), byte, 0, 1, NULL);
		usleep(20000);
		*late = try > 0 && *(volatile char *)byte;
		CALL("cuCtxSynchronize", (void));
	}
	return 0;
}
*/
import "C"

import (
	_ "embed" // the self-test
	"fmt"
	"os"
	"slices"
	"time"
)

// The arguments that make cordon's own program one of its helpers.
const (
	// HoldArg keeps the driver initialised, with no context, until killed. That
	// shortens the start of every other CUDA process by a fifth.
	HoldArg = "__hold-driver"
	// SelfTestArg launches SelfTestKernel, which writes just past its buffer:
	// harmless by itself, and proof of a working sanitizer if reported.
	// Scripts that wrap the sanitizer know the self-test by these two words.
	SelfTestArg    = "__canary"
	SelfTestKernel = "cordon_canary"
	// MissingWaitArg counts on a stream's work without waiting for it, and prints Late if
	// that was not done in time.
	MissingWaitArg = "__missing-wait"
	Late           = "the stream was late"
)

//go:embed selftest.ptx
var selfTestPTX string

// selfTestBytes is the size of the self-test's buffer, and its offset in selftest.ptx.
const selfTestBytes = 1000

// Main turns this process into a helper if it was started as one, and then
// never returns. Otherwise it does nothing.
func Main() {
	if len(os.Args) != 2 || !slices.Contains([]string{HoldArg, SelfTestArg, MissingWaitArg}, os.Args[1]) {
		return
	}
	code := C.start_driver()
	for code == 0 && os.Args[1] == HoldArg {
		time.Sleep(time.Hour)
	}
	var late C.int
	switch {
	case code != 0:
	case os.Args[1] == MissingWaitArg:
		code = C.clear_without_waiting(&late)
	default:
		code = C.launch(C.CString(selfTestPTX), C.CString(SelfTestKernel), selfTestBytes)
	}
	if code != 0 {
		fmt.Fprintln(os.Stderr, driverError(code))
		os.Exit(1)
	}
	if late != 0 {
		fmt.Println(Late)
	}
	os.Exit(0)
}

func driverError(code C.int) error {
	if code < 0 {
		return fmt.Errorf("could not load libcuda.so.1")
	}
	return fmt.Errorf("the CUDA driver returned error %d", code)
}

// driverUUIDs asks CUDA which devices this process sees.
func driverUUIDs() (uuids []string, err error) {
	if code := C.start_driver(); code != 0 {
		return nil, driverError(code)
	}
	for {
		var u [16]byte
		if C.device_uuid(C.int(len(uuids)), (*C.uchar)(&u[0])) != 0 {
			return uuids, nil
		}
		uuids = append(uuids, fmt.Sprintf("GPU-%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:]))
	}
}
