// Package clip bounds text by keeping its head and its tail, and a list by keeping its head.
package clip

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
)

// Mark matches what stands for the middle of a text that was cut.
var Mark = regexp.MustCompile(`\n\[\.\.\. cordon cut (\d+) bytes here \.\.\.\]\n`)

func gap(bytes int64) string {
	return fmt.Sprintf("\n[... cordon cut %d bytes here ...]\n", bytes)
}

// String returns s, with its middle cut out if it is longer than limit. The mark
// also counts what earlier cuts took from that middle.
func String(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := limit / 2
	middle := s[half : len(s)-half]
	cut := int64(len(middle))
	for _, earlier := range Mark.FindAllStringSubmatch(middle, -1) {
		bytes, _ := strconv.ParseInt(earlier[1], 10, 48) // at most 2⁴⁷, so that the sum can't overflow
		cut += bytes - int64(len(earlier[0]))
	}
	return s[:half] + gap(cut) + s[len(s)-half:]
}

// File reads the file as String would cut it, without reading its middle.
func File(path string, limit int) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() <= int64(limit) {
		all, err := io.ReadAll(io.LimitReader(f, int64(limit)))
		return string(all), err
	}
	half := int64(limit / 2)
	head, tail := make([]byte, half), make([]byte, half)
	if _, err := f.ReadAt(head, 0); err != nil {
		return "", err
	}
	if _, err := f.ReadAt(tail, info.Size()-half); err != nil {
		return "", err
	}
	return string(head) + gap(info.Size()-2*half) + string(tail), nil
}

// Writer passes on the head of a stream at once, and its tail when flushed.
// Write never fails, so that a full disk can't block the program that is
// printing: Flush returns the first error.
type Writer struct {
	w    io.Writer
	half int
	seen int64
	tail []byte
	err  error
}

// NewWriter returns a Writer that passes about limit bytes on to w.
func NewWriter(w io.Writer, limit int) *Writer {
	return &Writer{w: w, half: limit / 2}
}

func (c *Writer) Write(p []byte) (int, error) {
	head := min(int64(len(p)), max(0, int64(c.half)-c.seen))
	c.pass(p[:head])
	c.seen += int64(len(p))
	c.tail = append(c.tail, p[head:]...)
	if len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(p), nil
}

// Flush writes the tail. Call it once, at the end of the stream.
func (c *Writer) Flush() error {
	if cut := c.seen - 2*int64(c.half); cut > 0 {
		c.pass([]byte(gap(cut)))
	}
	c.pass(c.tail[max(0, len(c.tail)-c.half):])
	return c.err
}

func (c *Writer) pass(p []byte) {
	if c.err == nil && len(p) > 0 {
		_, c.err = c.w.Write(p)
	}
}
