package suites

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/isolate"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// programOf returns a program of the kind, which is good only for judging.
func programOf(t testing.TB, kind string) Program {
	t.Helper()
	adapter, err := Open(Suite{Kind: kind, Paths: []string{"program"}})
	if err != nil {
		t.Fatal(err)
	}
	return adapter.(Program)
}

func gtestXML(cases ...string) string {
	return `<testsuites><testsuite>` + strings.Join(cases, "") + `</testsuite></testsuites>`
}

const (
	gtestRecord  = "gtest.xml"
	catch2Record = "catch2.xml"

	gtestPass = `<testcase classname="A" name="b" status="run" result="completed" time="0."/>`
	gtestFail = `<testcase classname="A" name="b" status="run" result="completed"><failure>a.cc:1</failure></testcase>`

	catch2Pass = `<TestCase name="b"><OverallResult success="true"><StdOut>text</StdOut></OverallResult></TestCase>`
	catch2Fail = `<TestCase name="b"><Section><Failure>no</Failure></Section><OverallResult success="false"/></TestCase>`
)

// fuzzRecord checks what must hold of any record. A pass needs the test's name in
// it and a clean exit, and no text that a test adds can change its status.
func fuzzRecord(f *testing.F, p Program, name, file string, passedWith func(text string) string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Add("\uFFFF \xed\xa0\x80 \xff \x1b")
	f.Fuzz(func(t *testing.T, text string) {
		if o := judged(t, p, name, file, text, isolate.Exit{Signal: syscall.SIGSEGV}); !o.Status.Red() {
			t.Errorf("a crash is %s", o.Status)
		}
		if o := judged(t, p, "A.absent", file, text, isolate.Exit{}); !o.Status.Red() && !strings.Contains(text, "absent") {
			t.Errorf("a test with no record is %s", o.Status)
		}
		escaped := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace(text)
		record := passedWith(escaped)
		if o := judged(t, p, name, file, record, isolate.Exit{}); o.Status != result.Passed {
			t.Errorf("a pass is %s: %s", o.Status, o.Message)
		}
		if o := judged(t, p, name, file, record[:len(text)%len(record)], isolate.Exit{}); !o.Status.Red() {
			t.Errorf("a record that is cut short is %s", o.Status)
		}
	})
}

func FuzzGTestRecord(f *testing.F) {
	fuzzRecord(f, programOf(f, "gtest"), "A.b", gtestRecord, func(text string) string {
		return gtestXML(strings.Replace(gtestPass, "/>", ` value_param="`+text+`"/>`, 1))
	}, gtestXML(gtestPass, gtestFail, `<testcase name=""><failure>x</failure></testcase>`))
}

func FuzzCatch2Record(f *testing.F) {
	fuzzRecord(f, programOf(f, "catch2"), "b", catch2Record, func(text string) string {
		return strings.Replace(catch2Pass, "text", text, 1)
	}, catch2Pass+catch2Fail, `<TestCase name="b"><Expression success="false"><Original>a</Original><Exception/></Expression><Skip/>`)
}

func TestANamesakeThatPassesHidesNoFailure(t *testing.T) {
	wantEqual(t, "gtest", judged(t, programOf(t, "gtest"), "A.b", gtestRecord, gtestXML(gtestFail, gtestPass), isolate.Exit{}).Status, result.Failed)
	wantEqual(t, "Catch2", judged(t, programOf(t, "catch2"), "b", catch2Record, catch2Fail+catch2Pass, isolate.Exit{}).Status, result.Failed)
}

func TestCatch2HasNotFinishedATestThatWasStopped(t *testing.T) {
	record := strings.Replace(catch2Fail, "<Failure>no</Failure>", "<FatalErrorCondition>\n SIGTERM - Termination request signal\n</FatalErrorCondition>", 1)
	got := judged(t, programOf(t, "catch2"), "b", catch2Record, record, isolate.Exit{Signal: syscall.SIGTERM})
	wantEqual(t, "outcome", got, Outcome{Status: result.Crashed, Message: "killed by SIGTERM (terminated)"})
}

func TestARecordOverTheLimitPassesNothing(t *testing.T) {
	for file, p := range map[string]Program{gtestRecord: programOf(t, "gtest"), catch2Record: programOf(t, "catch2")} {
		l := Launch{Cases: []Case{{Name: "b"}}, Scratch: t.TempDir()}
		path := filepath.Join(l.Scratch, file)
		if err := errors.Join(os.WriteFile(path, []byte(catch2Pass), 0o600), os.Truncate(path, framework.MaxRecord+1)); err != nil {
			t.Fatal(err)
		}
		for code, want := range []result.Status{result.Error, result.Failed} {
			o := p.Judge(l, ProcessResult{Exit: isolate.Exit{Code: code}})[0]
			if o.Status != want || !strings.Contains(o.Message, "record is larger than the limit of 64 MiB") {
				t.Errorf("%s with exit %d: %+v", file, code, o)
			}
		}
	}
}
