package clip

import (
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // The command line may choose another.

func TestString(t *testing.T) {
	for limit, want := range map[int]string{
		8: "abcdefgh",
		5: "ab\n[... cordon cut 4 bytes here ...]\ngh",
		0: "\n[... cordon cut 8 bytes here ...]\n",
	} {
		if got := String("abcdefgh", limit); got != want {
			t.Errorf("limit %d: got %q, want %q", limit, got, want)
		}
	}
}

func TestFileAndWriterCutAsStringDoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	rapid.Check(t, func(t *rapid.T) {
		writes := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "writes")
		limit := 2 * rapid.IntRange(0, 30).Draw(t, "half")
		all := slices.Concat(writes...)
		want := String(string(all), limit)

		var out strings.Builder
		w := NewWriter(&out, limit)
		for _, p := range writes {
			if n, err := w.Write(p); n != len(p) || err != nil || len(w.tail) > limit {
				t.Fatalf("wrote %d of %d bytes, holding %d: %v", n, len(p), len(w.tail), err)
			}
		}
		if head := string(all[:min(len(all), limit/2)]); out.String() != head {
			t.Fatalf("before Flush: got %q, want %q", &out, head)
		}
		if err := w.Flush(); err != nil || out.String() != want {
			t.Fatalf("Writer: got %q, %v; want %q", &out, err, want)
		}

		if err := os.WriteFile(path, all, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := File(path, limit); err != nil || got != want {
			t.Fatalf("File: got %q, %v; want %q", got, err, want)
		}
	})
}

func TestWriterKeepsAnErrorForFlush(t *testing.T) {
	r, broken := io.Pipe()
	r.Close()
	w := NewWriter(broken, 10)
	if n, err := w.Write([]byte("abc")); n != 3 || err != nil {
		t.Errorf("Write: %d, %v", n, err)
	}
	if err := w.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("Flush: %v", err)
	}
}

func TestMarkMatchesJustTheGap(t *testing.T) {
	if got := Mark.ReplaceAllString(String("head, middle, tail", 8), "|"); got != "head|tail" {
		t.Errorf("got %q", got)
	}
}

func TestASecondCutCountsTheFirst(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	if got, want := String(String(text, 500), 20), String(text, 20); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
