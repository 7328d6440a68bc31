// Package guard makes the GPU's hardware see a test's overruns, for almost no
// time. It preloads a small C library into a test, and reads what the library
// saw. The guard screens: a sanitizer has to judge.
//
// # Terms
//
// A guarded allocation has a mapping of its own, with about 1 GiB of unmapped
// address space on each side. It is filled with 0xFF, and ends as near the end of
// the mapping as 16-byte alignment allows. The rest of the mapping is padding,
// which holds a pattern.
//
// An unguarded allocation is one that the guard left to the driver, for a [Reason].
//
// A trip is a sign of a bug. An access to unmapped addresses, which include
// those of freed memory, is a [Fault]. A write to padding is [Damage]. A launch
// that the driver refused is a [FailedLaunch]. A read of padding leaves no sign.
//
// The exit check waits for the GPU as a process ends, and looks at the padding
// of what was never freed. The same is done before a context is destroyed.
//
// The records folder holds what the processes of one attempt saw. It is complete
// at every moment, so it can be read after a crash, a hang or a kill.
//
// # An example
//
// A test allocates 250 floats, and its kernel writes 251.
//
//	library, err := preload.Library(scratch)
//	cmd.Env = guard.Environ(cmd.Env, library, records, guard.Options{})
//	cmd.Run()
//	record, err := guard.Read(records)
//
// The allocation starts at a multiple of 16, which leaves 8 bytes of padding
// after it. So the test passes, and the record has the trip Damage{Size: 1000,
// Offset: 1000}. Had the kernel gone two floats further, the test would have
// failed with an illegal address, and the trip would be Fault{Error: 700}.
//
// The library is in package preload.
package guard
