package publish

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/cordon-ci/cordon/internal/atomicfile"
)

// headSize is how much of a file is read to tell what it is. Every report shows
// that in its first kilobyte, unless a long comment comes first.
const headSize = 64 << 10

var (
	// jsonReport begins the JSON of a run, that of "cordon findings", and a run's
	// that has been trimmed to its tests, as will do for --timings.
	jsonReport = regexp.MustCompile(`^\s*\{\s*"version":\s*\d+,\s*` +
		`("exit_code":\s*\d+,\s*"cordon":|"findings":|"tests":\s*\[\s*\{\s*"id":\s*"[^"]*::)`)
	htmlReport = regexp.MustCompile(`^<!doctype html>\s*<html lang="en">\s*<head>(\s*<(meta|link) .*>)*\s*<title>cordon report</title>`)
)

// checkReplaceable returns an error if writing to path would lose something other
// than a report. Nothing in this package replaces or deletes a file without it.
func checkReplaceable(path string) error {
	if !atomicfile.Replaces(path) {
		return nil
	}
	head, err := readHead(path)
	if err != nil {
		return fmt.Errorf("can't tell whether %s is a report: %w; name another file", path, err)
	}
	if isPlaceholder(path, head) || jsonReport.Match(head) || htmlReport.Match(head) || isJUnit(head) {
		return nil
	}
	return fmt.Errorf("%s is not a report, so cordon won't replace it; name a new file for the report, or delete that one first", path)
}

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, headSize))
}

// isPlaceholder reports whether the file was only made to be filled, as by mktemp.
// An empty __init__.py was not, and it is the first match of tests/*.py.
func isPlaceholder(path string, head []byte) bool {
	blank := len(head) < headSize && len(bytes.TrimSpace(head)) == 0
	return blank && filepath.Ext(path) != ".py"
}

// isJUnit reports whether the text begins a JUnit report, whichever program wrote it.
func isJUnit(head []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(head, []byte("\ufeff"))))
	// The root's name is ASCII, whichever encoding the file declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token.Name.Local == "testsuites" || token.Name.Local == "testsuite"
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return false // such as a source file that quotes a report
			}
		}
	}
}
