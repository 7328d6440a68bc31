package framework

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/cordon-ci/cordon/internal/clip"
)

const (
	// MaxListing holds 200,000 tests at five times what gtest says of one with
	// long parameters, and twice what ctest says of an entry with a wrapper.
	MaxListing = 512 << 20
	// MaxRecord holds some 200,000 failed assertions.
	MaxRecord = 64 << 20
)

// ErrTooLarge marks a file that [ReadBounded] refused for its size.
var ErrTooLarge = errors.New("larger than the limit")

// ReadBounded reads a file that a test program wrote, and calls it what.
func ReadBounded(what, path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // a pipe would block, and a device never end
		return nil, fmt.Errorf("%s, %s, is not a plain file", what, path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is %w of %d MiB", what, ErrTooLarge, limit>>20)
	}
	return os.ReadFile(path) // its writer has ended, so it can't grow
}

// CheckUncut refuses a printed listing that has lost its middle, and so some tests.
func CheckUncut(output string) error {
	if clip.Mark.MatchString(output) {
		return errors.New("the listing is longer than the limit on a process's output; narrow it with the framework's own filter, after --")
	}
	return nil
}

// DecodeXML returns a decoder of a framework's XML. The frameworks copy a test's
// text into it, with characters that XML forbids.
func DecodeXML(data []byte) *xml.Decoder {
	legal := runes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return utf8.RuneError
		}
		return r
	})
	return xml.NewDecoder(transform.NewReader(bytes.NewReader(data), legal))
}

// IsFile reports whether path is a plain file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Resolve returns a path as seen from the folder dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ReadRecords returns the JSON values in a file, up to the first that is cut short.
// Its only error is for too many of them.
func ReadRecords[R any](what, path string) (records []R, err error) {
	data, err := ReadBounded(what, path, MaxListing)
	if errors.Is(err, ErrTooLarge) {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var r R
		if decoder.Decode(&r) != nil {
			return records, nil //nolint:nilerr // a process that was killed leaves half a record
		}
		records = append(records, r)
	}
}
