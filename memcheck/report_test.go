package memcheck

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		writeFile(t, path, got)
	}
	if diff := cmp.Diff(readFile(t, path), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func capture(t testing.TB, name string) string {
	t.Helper()
	return readFile(t, filepath.Join("testdata/captures", name))
}

func logs(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/" + pattern)
	if len(paths) == 0 {
		t.Fatalf("no log matches %s: %v", pattern, err)
	}
	return paths
}

func read(t testing.TB, log string) Report {
	t.Helper()
	r, err := Read(strings.NewReader(log), "")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGolden(t *testing.T) {
	var out strings.Builder
	for _, path := range logs(t, "*.[tx][xm][tl]") {
		r := read(t, readFile(t, path))
		fmt.Fprintf(&out, "%s: printed=%d complete=%t nocuda=%t crashed=%t %q\n", filepath.Base(path), r.Printed, r.complete, r.noCUDA, r.Crashed, r.Unchecked())
		for _, f := range r.Findings {
			fmt.Fprintf(&out, "  %s: %s %s count=%d size=%d origin=%s fatal=%t warning=%t\n", f, f.Signature, f.Tool, f.Count, f.Size, f.Origin, f.Fatal, f.Warning)
		}
	}
	golden(t, "findings.golden", out.String())
}

func TestAFailedLaunchIsUnnoticedUntilTheProgramAsks(t *testing.T) {
	for name, want := range map[string]bool{"memcheck-launch-unnoticed.txt": true, "memcheck-launch-noticed.txt": false, "memcheck-api.txt": false} {
		if findings := read(t, capture(t, name)).Findings; len(findings) != 1 || findings[0].Unnoticed != want {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}

func TestTextAndXMLAgree(t *testing.T) {
	brief := func(path string) (all []string) {
		for _, f := range read(t, readFile(t, path)).Findings {
			all = append(all, fmt.Sprint(f.Kind, symbol.BaseName(f.File), f.Line, f.Count, f.Size, f.Origin, f.Signature))
		}
		return all
	}
	for _, path := range logs(t, "*.xml") {
		if diff := cmp.Diff(brief(strings.TrimSuffix(path, "xml")+"txt"), brief(path)); diff != "" {
			t.Errorf("%s (-text +xml):\n%s", path, diff)
		}
	}
}

func TestLogsAsTheyAreSaved(t *testing.T) {
	eachLine := func(with string) func(string) string {
		return func(log string) string { return regexp.MustCompile(`(?m)^(.+)\n`).ReplaceAllString(log, with) }
	}
	for name, save := range map[string]func(string) string{
		"CRLF":        eachLine("$1\r\n"),
		"timestamps":  eachLine("2026-01-02T03:04:05.6Z 7: $1\n"),
		"colours":     eachLine("\x1b[1;31m$1\x1b[0m\n"),
		"other lines": eachLine("$1\n========= 2 passed in 0.1s =========\n[==========] caf\xe9\n"),
		"long line":   func(log string) string { return strings.Repeat("x", 2*maxLine) + "\n" + log },
		"web page":    strings.NewReplacer(" ", "\u00a0").Replace,
		"no last EOL": strings.TrimSpace,
		"BOM":         func(log string) string { return "\uFEFF" + log },
		"UTF-16": func(log string) string {
			log, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
			return log
		},
	} {
		for _, file := range []string{"memcheck-read-long.txt", "racecheck-race.txt", "memcheck-assert.xml"} {
			log := capture(t, file)
			if diff := cmp.Diff(read(t, log), read(t, save(log)), cmp.AllowUnexported(Report{})); diff != "" {
				t.Errorf("%s with %s:\n%s", file, name, diff)
			}
		}
	}
}

func TestNeverClearedUnchecked(t *testing.T) {
	const begin, end = "========= COMPUTE-SANITIZER\n", "========= ERROR SUMMARY: 0 errors\n"
	around := func(line string) string { return begin + "========= " + line + "\n" + end }
	clean, api, xml := capture(t, "memcheck-clean.txt"), capture(t, "memcheck-api.txt"), capture(t, "memcheck-api.xml")
	var distinct strings.Builder
	for i := range finding.MaxFindings + 1 {
		fmt.Fprintf(&distinct, "========= Leaked %d bytes at 0x10\n", i+1)
	}
	for name, c := range map[string]struct{ log, want string }{
		"empty":           {"", "no sanitizer report"},
		"only the header": {begin, "cut short"},
		"first run cut":   {capture(t, "killed-term.txt") + clean, "cut short"},
		"last run cut":    {clean + begin, "cut short"},
		"idle, then cut":  {capture(t, "no-cuda-allowed.txt") + begin, "cut short"},
		"after summary":   {clean + "========= Leaked 8 bytes at 0x10\n", "cut short"},
		"head lost":       {strings.SplitN(api, "\n", 3)[2], "middle"},
		"internal error":  {around("Internal Sanitizer Error: failed to patch"), "Internal Sanitizer Error"},
		"device":          {around("Error: Device not supported."), "not supported"},
		"attach":          {around("Error: No attachable process found. compute-sanitizer timed-out."), "attachable"},
		"overflow":        {around("12 errors were skipped (error buffer overflow)."), "skipped"},
		"unknown":         {around("Tachyon leak in warp 3"), "doesn't know"},
		"count too high":  {strings.Replace(api, "2 errors", "3 errors", 1), "counts 3"},
		"count too low":   {strings.Replace(api, "2 errors", "1 error", 1), "counts 1"},
		"long line":       {around("Leaked 8 bytes " + strings.Repeat("x", maxLine)), "longer than"},
		"long report":     {around("Leaked 8 bytes\n" + strings.Repeat("=========     Host Frame: f\n", maxRecord/frameOverhead)), "larger than"},
		"too many":        {distinct.String(), "distinct findings"},
		"XML cut":         {xml[:len(xml)/2], "cut short"},
		"XML unknown":     {"<ComputeSanitizerOutput><record><kind>Tachyon</kind></record></ComputeSanitizerOutput>", "Tachyon"},
	} {
		if got := read(t, c.log).Unchecked(); !strings.Contains(got, c.want) {
			t.Errorf("%s: Unchecked() = %q, want it to hold %q", name, got, c.want)
		}
	}
}

func TestSeveralRuns(t *testing.T) {
	write := capture(t, "memcheck-write.txt")
	r := read(t, write+capture(t, "no-cuda-allowed.txt")+capture(t, "memcheck-api.xml")+write)
	if r.Unchecked() != "" || r.noCUDA || len(r.Findings) != 2 || r.Findings[0].Count != 12 {
		t.Errorf("got %+v", r)
	}
}

// reports splits a capture into its reports.
func reports(t *testing.T, name string) []string {
	t.Helper()
	all := strings.SplitAfter(strings.TrimPrefix(capture(t, name), "========= COMPUTE-SANITIZER\n"), "========= \n")
	return all[:len(all)-1]
}

func TestSliceOfALog(t *testing.T) {
	for want, slice := range []string{"", reports(t, "memcheck-write.txt")[0]} {
		if r := read(t, slice); len(r.Problems) > 0 || r.Printed != want || len(r.Findings) != want || r.complete {
			t.Errorf("slice of %d reports: %+v", want, r)
		}
	}
}

func TestWhatStaysApart(t *testing.T) {
	write, api := reports(t, "memcheck-write.txt"), reports(t, "memcheck-api.txt")
	changed := func(from, to string) string { return write[0] + strings.ReplaceAll(write[0], from, to) }
	for name, c := range map[string]struct {
		log                  string
		findings, signatures int
	}{
		"launched twice":          {changed("faults.cu:27", "faults.cu:28"), 1, 1},
		"another line":            {changed("faults.cu:11", "faults.cu:12"), 2, 2},
		"another caller":          {changed("main", "other"), 2, 1},
		"another origin":          {changed("in faults\n", "in libx.so\n"), 2, 1},
		"another size":            {changed("size 4", "size 8"), 2, 1},
		"sticky with no cause":    {write[3] + write[4], 1, 1},
		"sticky in the next run":  {write[0] + "========= COMPUTE-SANITIZER\n" + write[3], 2, 2},
		"error after a fault":     {write[0] + api[0], 2, 2},
		"sticky after an error":   {api[0] + write[3], 2, 2},
		"echo of a cleared error": {api[0] + api[1] + api[1], 2, 2},
	} {
		findings, signatures := read(t, c.log).Findings, map[string]bool{}
		for _, f := range findings {
			signatures[f.Signature] = true
		}
		if len(findings) != c.findings || len(signatures) != c.signatures {
			t.Errorf("%s: %d signatures of %v, want %d of %d", name, len(signatures), findings, c.signatures, c.findings)
		}
	}
}

// rebuilt changes in a log what a rebuild or an upgrade would.
var rebuilt = strings.NewReplacer("0x7f", "0x5e", "+0x", "+0x1", "[0x", "[0x2", ".cu:", ".cu:1", ".py:", ".py:1", "<line>", "<line>1",
	"/src/", "/home/ci/", ".so.12", ".so.13", "cpython-312", "cpython-314", "_299dgesvd", "_301dgesvd", "CUB_200500_800", "CUB_300000_900",
	"Sm90", "Sm100", "policy_350", "policy_500", "_71_gpu", "_74_gpu", "L71_4", "L74_6", "_l71", "_l74", "_9c41b_", "_e07_", "00001b2f", "0003c7aa", "internal_0_", "internal_2_")

func TestSignatureLasts(t *testing.T) {
	for _, path := range logs(t, "*.txt") {
		log := readFile(t, path)
		after := read(t, rebuilt.Replace(log)).Findings
		for i, f := range read(t, log).Findings {
			if after[i].Signature != f.Signature {
				t.Errorf("%s: the signature of %s changed", path, f)
			}
		}
	}
}

func TestSource(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe.cu"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("\r\n", 10) + "  p[i] = 7;\r\n"
	writeFile(t, filepath.Join(dir, "my kernel.cu"), text)
	writeFile(t, filepath.Join(dir, "token"), text)
	for name, want := range map[string]string{"my kernel.cu": "p[i] = 7;", "token": "", "pipe.cu": "", "absent.cu": ""} {
		log := strings.ReplaceAll(capture(t, "memcheck-write.txt"), "faults.cu", filepath.Join(dir, name))
		if got := read(t, log).Findings[0].Source; got != want {
			t.Errorf("%s: Source = %q, want %q", name, got, want)
		}
	}
}

func TestReadArguments(t *testing.T) {
	if r, _ := Read(strings.NewReader(capture(t, "memcheck-api.txt")), "initcheck"); r.Findings[0].Tool != "initcheck" {
		t.Errorf("Tool = %q, want the one given", r.Findings[0].Tool)
	}
	if _, err := Read(iotest.ErrReader(os.ErrClosed), ""); !errors.Is(err, os.ErrClosed) {
		t.Errorf("err = %v, want the reader's", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range logs(f, "*.[tx][xm][tl]") {
		if log := readFile(f, path); len(log) < 6000 {
			f.Add(log)
		}
	}
	f.Add(strings.Replace(capture(f, "racecheck-race.txt"), "Read access at demo::race", "Read access at demo::", 1))
	f.Fuzz(func(t *testing.T, log string) {
		r, folded := read(t, log), 0
		for _, f := range r.Findings {
			folded += f.Count
		}
		if folded != r.Printed && r.Unchecked() == "" {
			t.Errorf("%d reports were read, but the findings hold %d", r.Printed, folded)
		}
		load(t, draft(t, r.Findings))
		for i, f := range r.Findings {
			text := draft(t, r.Findings[i:i+1])
			if load(t, text).Apply(r.Findings[i : i+1]); !r.Findings[i].Excused() && !strings.Contains(text, "# No rule") && utf8.ValidString(log) {
				t.Errorf("%+v is not hidden by its draft:\n%s", f, text)
			}
		}
	})
}

// FuzzFrame checks that a frame's parts come back from each release's layout,
// whatever the function's template arguments and parameters.
func FuzzFrame(f *testing.F) {
	f.Add("ns::f", "int, a<b>", "int *, void (*)(int)", "/src/my dir/a.cu", uint16(12))
	f.Add("f", "(bool)1", "", "a.cu", uint16(1))
	f.Add("_ZN4demo4copyEPiPKi", "", "{lambda(", "C:/a (1).cu", uint16(0))
	function := regexp.MustCompile(`^[a-n]\w*(::[a-n]\w*)*$`)
	types := regexp.MustCompile(`^([a-z]+(::[a-z]+)?|[ *&,]|<[a-z]+>|\([a-z*]+\))*$`)
	path := regexp.MustCompile(`^[\w/][\w/ .+-]*\.cu$`)
	f.Fuzz(func(t *testing.T, name, arguments, parameters, file string, line uint16) {
		full := fmt.Sprintf("void %s<%s>(%s)", name, arguments, parameters)
		for _, layout := range []string{
			"%s+0x10 in %s:%d", "%s in %s:%d [0x1f] in libx.so", "%[2]s:%[3]d:%[1]s [0x1f]", "0x10 in %[2]s:%[3]d:%[1]s",
		} {
			text := fmt.Sprintf(layout, full, file, line)
			got := parseFrame(text)
			if !function.MatchString(name) || !types.MatchString(arguments) || !types.MatchString(parameters) || !path.MatchString(file) ||
				strings.Contains(full, "in ") || strings.Contains(full, "operator") || strings.Contains(file, " in ") {
				continue // it need only not panic
			}
			if symbol.Bare(got.Func) != name || got.File != file || got.Line != int(line) {
				t.Errorf("%q: got %+v", text, got)
			}
		}
	})
}
