package fault

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the guard's header from the list")

func TestTheGuardHasTheSameList(t *testing.T) {
	const path = "../preload/lib/fatal_errors.h"
	var want strings.Builder
	want.WriteString(`// Written by "go test ./internal/fault -update" from the list in that package. Do not edit it.
#pragma once

#include <stdbool.h>

// Reports whether a CUDA error is one after which every call fails, until the process is started again.
static inline bool is_fatal_error(int error) {
  switch (error) {
`)
	for _, e := range fatalErrors {
		fmt.Fprintf(&want, "    case %d:  // %s\n", e.code, e.driver)
	}
	want.WriteString("      return true;\n    default:\n      return false;\n  }\n}\n")
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want.String() {
		t.Errorf("%s differs from the list (%v); run go test ./internal/fault -update", path, err)
	}
}

func TestName(t *testing.T) {
	for code, want := range map[int]string{
		0: "", 2: "", 701: "", 720: "",
		226: "cudaErrorContained", 700: "cudaErrorIllegalAddress", 710: "cudaErrorAssert", 721: "cudaErrorTensorMemoryLeak",
	} {
		if got := Name(code); got != want {
			t.Errorf("%d: got %q, want %q", code, got, want)
		}
	}
}

func TestIsFatal(t *testing.T) {
	for text, want := range map[string]bool{
		"cudaErrorContained": true, "CUDA_ERROR_LAUNCH_FAILED": true, "unspecified launch failure": true, "error 226": true, "error 721": true,
		"": false, "cudaErrorInvalidValue": false, "cudaErrorLaunchOutOfResources": false, "error 701": false, "error 7000": false,
	} {
		if got := IsFatal(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestPrintedIn(t *testing.T) {
	for output, want := range map[string]string{
		"RuntimeError: CUDA error: an illegal memory access was encountered": "cudaErrorIllegalAddress",
		"CUDA_ERROR_LAUNCH_FAILED, then cudaErrorIllegalAddress":             "cudaErrorLaunchFailure",
		"runtime error: load of misaligned address 0x01 for type 'int'":      "",
		"cudaErrorInvalidValue":                                  "",
		"    # this used to end in cudaErrorIllegalAddress":      "",
		"> check(sync());  // not cudaErrorAssert":               "",
		"  # cudaErrorAssert\nE  Error: cudaErrorIllegalAddress": "cudaErrorIllegalAddress",
		"kernel #3 of src//a.cu: cudaErrorAssert":                "cudaErrorAssert",
	} {
		if got := PrintedIn(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
