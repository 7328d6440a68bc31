package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// WriteJSON writes the report, a test to a line, so that a large one is never
// in memory twice.
func (r *Run) WriteJSON(w io.Writer) error {
	head := *r
	head.Tests = []Result{}
	if head.GPUs == nil {
		head.GPUs = []GPU{}
	}
	data, err := json.MarshalIndent(head, "", " ")
	if err != nil {
		return err
	}
	// Tests is the last field: reopen its empty list.
	if _, err := w.Write(bytes.TrimSuffix(data, []byte("]\n}"))); err != nil {
		return err
	}
	separator := "\n  "
	for _, t := range r.Tests {
		if t.Findings == nil {
			t.Findings = []Finding{}
		}
		if data, err = json.Marshal(t); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, data); err != nil {
			return err
		}
		separator = ",\n  "
	}
	_, err = io.WriteString(w, "\n ]\n}\n")
	return err
}

// Earlier is what a later run needs of a JSON report, or of the JSON that
// `cordon findings` writes.
type Earlier struct {
	Version   int           `json:"version"`
	Tests     []EarlierTest `json:"tests"`
	Incidents []Incident    `json:"incidents"`
	Findings  []Finding     `json:"findings"`
	Kernels   []Kernel      `json:"kernels"`
}

// EarlierTest is one test of an [Earlier] report.
type EarlierTest struct {
	ID       string    `json:"id"`
	Suite    string    `json:"suite"`
	Name     string    `json:"name"`
	Tool     string    `json:"tool"`
	Status   Status    `json:"status"`
	Duration Seconds   `json:"duration_s"`
	Findings []Finding `json:"findings"`
	Launched *Launched `json:"launched"`
	Checks   []Check   `json:"checks"`
}

// maxReport is the size of a report of two million tests.
const maxReport = 1 << 30

// OpenReport opens a file to be read as a report, unless it is too large for one.
// A pipe has no size, so it is cut off at the limit.
func OpenReport(path string) (io.ReadCloser, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxReport {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a report", path, maxReport>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(f, maxReport), f}, nil
}

// ReadJSON reads a report that cordon wrote.
func ReadJSON(path string) (*Earlier, error) {
	f, err := OpenReport(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var e Earlier
	switch err := json.NewDecoder(f).Decode(&e); {
	case err != nil:
		return nil, fmt.Errorf("%s is not a report from --json: %w", path, err)
	case e.Version == 0:
		return nil, fmt.Errorf("%s is not a report from --json: it has no version", path)
	case e.Version > Version:
		return nil, fmt.Errorf("%s has format %d, from a newer cordon; upgrade this one", path, e.Version)
	}
	return &e, nil
}

// AllFindings returns every finding in the report.
func (e *Earlier) AllFindings() []Finding {
	all := e.Findings
	for _, t := range e.Tests {
		all = append(all, t.Findings...)
	}
	for _, i := range e.Incidents {
		all = append(all, i.Findings...)
	}
	return all
}
