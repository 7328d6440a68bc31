// Package differential holds only a test. It generates small pytest, gtest and
// ctest projects, and checks that cordon is red exactly where their own runner is.
package differential
