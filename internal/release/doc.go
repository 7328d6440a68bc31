// Package release holds no code. Its test uses every Go name that the first
// release exported, with the type that it had then, and so stops compiling if a
// program written against that release would.
//
// The release's command line, formats and stored files are held by
// cmd/cordon/release_test.go.
package release
