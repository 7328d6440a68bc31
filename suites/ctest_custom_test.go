package suites

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestCTestCustomCommandsRunAsUnderCTest(t *testing.T) {
	tree := writtenTree(t, "add_test(kept ./note kept)\nadd_test(ignored false)")
	notes := filepath.Join(tree, "notes")
	writeFile(t, filepath.Join(tree, "note"), "#!/bin/sh\nprintf '<%s>' \"$@\" >>notes\n")
	writeFile(t, filepath.Join(tree, "CTestCustom.cmake"), `
		set(CTEST_CUSTOM_TESTS_IGNORE ignored)
		set(CTEST_CUSTOM_PRE_TEST [[./note "a b"  c\ d 'e f' g"h" $i >j]] "${CMAKE_CURRENT_LIST_DIR}/note second")
		set(CTEST_CUSTOM_POST_TEST "./note after")`)
	cases := listTarget(t, tree, Suite{})
	if _, err := os.Stat(notes); err == nil {
		t.Fatal("listing ran a command")
	}
	order := []string{"CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_PRE_TEST#2", "kept", "CTEST_CUSTOM_POST_TEST"}
	wantEqual(t, "entries", len(cases), len(order))
	wantEqual(t, "what an entry requires", cases["kept"].Needs.Requires, order[:2])
	wantEqual(t, "what the second command follows", cases[order[1]].Needs.After, order[:1])
	wantEqual(t, "what the last command follows", cases[order[3]].Needs.After, order[:3])

	for _, name := range order {
		cases.launch(t, nil, name)
	}
	got, _ := os.ReadFile(notes)
	writeFile(t, notes, "")
	ctest := exec.Command("ctest")
	ctest.Dir = tree
	if out, err := ctest.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	want, _ := os.ReadFile(notes)
	wantEqual(t, "what ran", string(got), string(want))
	wantEqual(t, "with no entry chosen", len(listTarget(t, tree, Suite{Choice: []string{"-R", "absent"}})), 0)
}

func TestCTestDefaultTimeoutIsOnlyTheProjectsOwn(t *testing.T) {
	for settings, want := range map[string]time.Duration{"TimeOut: 90\r\n": 90 * time.Second, "TimeOut: 1500\n": 0, "# TimeOut: 5\nTimeOut: \n": 0} {
		tree := writtenTree(t, "add_test(a true)")
		writeFile(t, filepath.Join(tree, "DartConfiguration.tcl"), settings)
		adapter, err := Open(Suite{Kind: "ctest", Paths: []string{tree}, Scratch: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		listing, err := adapter.List(execDirectly)
		wantEqual(t, "error", err, nil)
		wantEqual(t, settings, listing.Timeout, want)
	}
}
