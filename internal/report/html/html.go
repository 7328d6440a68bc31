// Package html writes a run as one page that needs no network. The page holds
// the run as JSON, and its script makes elements only for what is in view.
package html

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed timeline.js
	timelineScript string
	//go:embed page.js
	pageScript string
)

// Write writes run to w.
func Write(w io.Writer, run *result.Run) error {
	script := timelineScript + pageScript
	digest := sha256.Sum256([]byte(script))
	head, tail, _ := strings.Cut(page, "{{data}}")
	parts := strings.NewReplacer("{{style}}", style, "{{script}}", script, "{{digest}}", base64.StdEncoding.EncodeToString(digest[:]))

	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	fmt.Fprint(out, parts.Replace(head))
	err := writeData(out, run)
	fmt.Fprint(out, parts.Replace(tail))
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
	over := overviewOf(run)
	data, err := json.Marshal(over)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `{"run":%s,"tests":[`, data)
	b := newBudget(run, over.Causes)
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
