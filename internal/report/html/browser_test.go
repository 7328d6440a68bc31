package html

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

// browserWait bounds a hang. It is no measure of speed.
const browserWait = 2 * time.Minute

// browser is a headless Chromium with one tab, driven through its DevTools pipe.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	calls   int
	session string
	loaded  bool
}

func startBrowser(t *testing.T) *browser {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" && os.Getenv("CI") == "true" {
		t.Fatal("chromium is not on PATH; install it")
	} else if path == "" {
		t.Skip("chromium is not on PATH")
	}
	// Not t.TempDir: Chromium's helpers may still write there as it is removed.
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // See above.
	must(t, err)
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-pipe", "--window-size=1280,1000", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	commands, in, err := os.Pipe()
	must(t, err)
	out, replies, err := os.Pipe()
	must(t, err)
	must(t, out.SetReadDeadline(time.Now().Add(browserWait)))
	cmd.ExtraFiles = []*os.File{commands, replies}
	must(t, cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		in.Close() // Chromium exits when its pipe closes.
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		out.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		b.call(domain+".enable", object{})
	}
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type object = map[string]any

type message struct {
	ID     int
	Method string
	Result object
	Error  object
}

// next reads one message. A script error, a dialog or a refused load fails the test.
func (b *browser) next() message {
	b.t.Helper()
	data, err := b.out.ReadBytes(0)
	must(b.t, err)
	var m message
	must(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch {
	case m.Error != nil, m.Method == "Runtime.exceptionThrown", m.Method == "Page.javascriptDialogOpening",
		m.Method == "Log.entryAdded" && bytes.Contains(data, []byte(`"level":"error"`)):
		b.t.Fatalf("browser: %s", data)
	case m.Method == "Page.loadEventFired":
		b.loaded = true
	}
	return m
}

func (b *browser) call(method string, params object) object {
	b.t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	must(b.t, err)
	_, err = b.in.Write(append(data, 0))
	must(b.t, err)
	for {
		if m := b.next(); m.ID == b.calls {
			return m.Result
		}
	}
}

// open shows run's report, and returns its size in bytes.
func (b *browser) open(t *testing.T, run *result.Run) int {
	t.Helper()
	b.t = t
	var page bytes.Buffer
	must(t, Write(&page, run))
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, page.Bytes(), 0o600))
	b.call("Page.navigate", object{"url": "file://" + path})
	for b.loaded = false; b.eval(`document.readyState + location.pathname`) != "complete"+path; b.loaded = false {
		for !b.loaded {
			b.next()
		}
	}
	return page.Len()
}

// eval returns the value of a script, awaited and as text.
func (b *browser) eval(script string) string {
	b.t.Helper()
	reply := b.call("Runtime.evaluate", object{"expression": script, "returnByValue": true, "awaitPromise": true})
	if reply["exceptionDetails"] != nil {
		b.t.Fatalf("%s: %v", script, reply["exceptionDetails"])
	}
	return fmt.Sprint(reply["result"].(object)["value"])
}

// click presses the first element that matches selector and holds text.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q)).click()`, selector, text))
}

// search types text over whatever is in the search box.
func (b *browser) search(text string) {
	b.t.Helper()
	b.eval(`{ const box = document.getElementById("search"); box.focus(); box.select() }`)
	b.call("Input.insertText", object{"text": text})
}

// shows checks that the visible text of an element holds each of want, in order.
func (b *browser) shows(selector string, want ...string) {
	b.t.Helper()
	all := b.eval(fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
	rest := all
	for _, w := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, w); !found {
			b.t.Fatalf("%s lacks %q, or has it too soon:\n%.3000s", selector, w, all)
		}
	}
}

func (b *browser) counts(selector string, want int) {
	b.t.Helper()
	if got := b.eval(fmt.Sprintf(`document.querySelectorAll(%q).length`, selector)); got != fmt.Sprint(want) {
		b.t.Fatalf("the page has %s of %s, want %d", got, selector, want)
	}
}
