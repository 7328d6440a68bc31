// Package html writes a run as one page that needs no network. The page holds
// the run as JSON, and its script makes elements only for what is in view.
//
// The Go files decide what the page says, in the words of package explain. The
// folder page decides how that looks: its script begins at script/main.js, which
// has the table of views, and script/data.js is where the two sides meet.
package html

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/cordon-ci/cordon/internal/result"
)

// Write writes run to w.
func Write(w io.Writer, run *result.Run) error {
	head, tail, err := frame()
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	if err == nil {
		fmt.Fprint(out, head)
		err = writeData(out, run)
		fmt.Fprint(out, tail)
	}
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return fmt.Errorf("write HTML report: %w", err)
	}
	return nil
}

// writeData encodes one test at a time, so that their logs are never all in
// memory. JSON as Go writes it holds no "<", so nothing can end its element.
func writeData(out *bufio.Writer, run *result.Run) error {
	r := newReport(run)
	over := r.overview()
	data, err := json.Marshal(over)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `{"run":%s,"tests":[`, data)
	b := newBudget(r, over.Causes)
	separator := ""
	for i := range run.Tests {
		if data, err = b.encode(i); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s", separator, data)
		separator = ","
	}
	fmt.Fprint(out, "]}")
	return nil
}
