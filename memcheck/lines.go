package memcheck

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine holds the longest names of C++ templates many times over.
const maxLine = 1 << 20

var colour = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// noBreakSpace is what a log that was copied from a web page may have for a space.
var noBreakSpace = []byte("\u00a0")

// utf8Reader reads r as UTF-8, or as its byte order mark says.
func utf8Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// lines yields a log's lines without colours, an overlong one in pieces.
type lines struct {
	r       *bufio.Reader
	text    []byte // with its line ending; valid until the next call of next
	partial bool   // the line goes on
	err     error
}

func newLines(r io.Reader) *lines {
	return &lines{r: bufio.NewReaderSize(utf8Reader(r), maxLine)}
}

func (l *lines) next() bool {
	if l.err != nil {
		return false
	}
	text, err := l.r.ReadSlice('\n')
	l.text, l.partial = text, errors.Is(err, bufio.ErrBufferFull)
	if !l.partial && !errors.Is(err, io.EOF) {
		l.err = err
	}
	if bytes.IndexByte(text, '\x1b') >= 0 {
		l.text = colour.ReplaceAll(text, nil)
	}
	if bytes.Contains(l.text, noBreakSpace) {
		l.text = bytes.ReplaceAll(l.text, noBreakSpace, []byte(" "))
	}
	return len(text) > 0
}

var marker = []byte("=========")

// sanitizerText returns what precedes and what follows the sanitizer's marker. The
// prefix may be a timestamp, a tag or a program's unfinished line. Rulers and banners
// drawn with "=", such as pytest's, are not the sanitizer's.
func sanitizerText(line []byte) (prefix, text []byte, ok bool) {
	prefix, text, found := bytes.Cut(line, marker)
	text = bytes.TrimRight(text, " \t\r\n")
	ok = found && (len(text) == 0 || text[0] == ' ') && !bytes.HasSuffix(text, []byte("==="))
	return prefix, text, ok
}
