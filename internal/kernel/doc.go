// Package kernel knows which kernels each test launches, which of them have changed
// since a baseline, and which few tests would check those under the tools.
//
// The preloaded library logs a test's launches, each with the image that its kernel came
// from. Once the process has ended, a [Recorder] reads that log into a
// [result.Recording], and has package fingerprint read the images that are the
// project's own. When the test has its verdict, [Launched] sums up its attempts, a
// [Baseline] marks what differs, and both go into the journal.
//
// After the last test, [Plan] makes the second plan of --sanitize from that journal alone.
package kernel
