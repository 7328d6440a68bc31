package console

import (
	"bytes"
	"io"
	"time"
)

const (
	// maxPartial bounds the memory held for a test that never ends its line.
	maxPartial = 64 << 10
	// partialWait is how long an unfinished line is held back: it may be the
	// last thing that a hung test says.
	partialWait = time.Second
)

// Output returns a writer for tests' own output. It passes on whole lines, as
// plain text, so that no escape or CI command gets through in two halves.
func (c *Console) Output() io.Writer {
	return output{c}
}

type output struct{ c *Console }

func (o output) Write(p []byte) (int, error) {
	c := o.c
	c.update(func() {
		end := bytes.LastIndexByte(p, '\n') + 1
		if end > 0 {
			c.partial = append(c.partial, p[:end]...)
			c.endOutput()
		}
		if len(c.partial) == 0 {
			c.partialAt = time.Now()
		}
		if c.partial = append(c.partial, p[end:]...); len(c.partial) > maxPartial {
			c.endOutput()
		}
	})
	return len(p), nil
}

// endOutput prints the output that is held back, and ends its line.
func (c *Console) endOutput() {
	c.print(plain, c.opts.Mask(string(c.partial)))
	c.partial = c.partial[:0]
}
