package github

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/report/explain/explaintest"
	"github.com/cordon-ci/cordon/internal/result"
)

func render(t *testing.T, run *result.Run, workspace string) (annotations []string, summary string) {
	t.Helper()
	var a, s strings.Builder
	if err := Annotate(&a, run, workspace); err != nil {
		t.Fatal(err)
	}
	if err := Summary(&s, run); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(a.String(), "\n"), "\n"), s.String()
}

func TestAnnotationPlace(t *testing.T) {
	for _, c := range []struct{ kernelFile, workspace, want string }{
		{"/repo/src/graph.cu", "/repo", "file=src/graph.cu,line=12,"},
		{"/repo/src/a,b.cu", "/", "file=repo/src/a%2Cb.cu,line=12,"},
		{"/usr/include/cub/scan.cuh", "/repo", "file=test/graph_test.cu,line=40,"},
		{"", "", "file=test/graph_test.cu,line=40,"},
		{"/repo/src/graph.cu", "/rep", ""},
	} {
		run := explaintest.Passing(1)
		explaintest.Fail(&run.Tests[0], "")
		run.Tests[0].Findings = []result.Finding{{File: c.kernelFile, Line: 12}}
		got, _ := render(t, run, c.workspace)
		if want := "::error " + c.want + "title=failed%3A graph_test%3A%3AGraph.Case0::Under memcheck"; len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnAnnotationIsAtTheUsersOwnLine(t *testing.T) {
	run := explaintest.Passing(1)
	explaintest.Fail(&run.Tests[0], "")
	run.Root, _ = filepath.Abs(".")
	installed := filepath.Join(run.Root, ".venv/lib/python3.12/site-packages/torch/graphs.py")
	host := []result.Frame{{File: installed, Line: 126}, {File: filepath.Join(run.Root, "test_graph.py"), Line: 7}}
	for file, want := range map[string]string{
		installed:              "file=test_graph.py,line=7,",
		"aten/src/Indexing.cu": "file=test_graph.py,line=7,",
		"annotate.go":          "file=annotate.go,line=12,",
	} {
		run.Tests[0].Findings = []result.Finding{{File: file, Line: 12, Host: host}}
		if got, _ := render(t, run, ""); !strings.HasPrefix(got[0], "::error "+want) {
			t.Errorf("%s: got %q", file, got)
		}
	}
}

func TestSummary(t *testing.T) {
	_, got := render(t, explaintest.Mixed(t, 9), "")
	for _, want := range []string{"## ❌ cordon: 1 failed, ", "<pre>Under memcheck", "--filter Graph.Case0</pre>", "the first try went wrong", "3 hits", "gone since"} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %q:\n%s", want, got)
		}
	}
}

func TestRedExitIsNeverSilent(t *testing.T) {
	annotations, summary := render(t, &result.Run{ExitCode: result.ExitNoTests}, "")
	if !strings.HasPrefix(annotations[0], "::error ") || !strings.Contains(summary, "❌") {
		t.Errorf("got %q and %q", annotations, summary)
	}
}

func TestTextStaysText(t *testing.T) {
	annotations, summary := render(t, explaintest.Hostile(t, explaintest.Awkward), "")
	command := regexp.MustCompile(`^::(error|warning) (file=[^:,]*,line=1,)?title=[^:,]*::[^\x00-\x1f]*%250A[^\x00-\x1f]*$`)
	for _, line := range annotations {
		if !command.MatchString(line) {
			t.Errorf("not one command: %q", line)
		}
	}
	ours := regexp.MustCompile(`^(|## ❌ cordon: [^<]*|### [A-Za-z ]+|<(p|div|details)\b.*>)$`)
	for line := range strings.SplitSeq(summary, "\n") {
		if !ours.MatchString(line) || strings.Contains(line, "<img") {
			t.Errorf("text became markup: %q", line)
		}
	}
}

func TestBounded(t *testing.T) {
	run := explaintest.Passing(5000)
	log := explaintest.Log(t, strings.Repeat("&\n", 1<<16))
	for i := range run.Tests {
		explaintest.Fail(&run.Tests[i], log)
		run.Tests[i].Cause = fmt.Sprint("cause ", i)
		run.Tests[i].Findings[0].Signature = fmt.Sprint(i)
		run.Warnings = append(run.Warnings, strings.Repeat("<", 5000))
	}
	annotations, summary := render(t, run, "")
	if len(annotations) != 2*maxAnnotations {
		t.Errorf("%d annotations", len(annotations))
	}
	if len(summary) > 1<<19 || !strings.Contains(summary, "more: see the log") || !strings.Contains(summary, "cause 0") {
		t.Errorf("%d bytes: %.500s", len(summary), summary)
	}
}
