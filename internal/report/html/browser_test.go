package html

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// browserWait bounds a hang. It is no measure of speed.
const browserWait = 3 * time.Minute

type object = map[string]any

// browser is a headless browser with one tab. Chromium and Firefox both speak
// WebDriver BiDi, https://w3c.github.io/webdriver-bidi/.
type browser struct {
	t     testing.TB
	conn  *websocket.Conn
	tab   string
	calls int
}

// browsers has the function that starts each browser, with no way to the network.
var browsers = map[string]func(testing.TB) *browser{"Chromium": startChromium, "Firefox": startFirefox}

func startChromium(t testing.TB) *browser {
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + newProfile(t),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It won't start as root otherwise.
	}
	options := object{"binary": program(t, "chromium", "chromium-browser", "google-chrome"), "args": args}
	driver := exec.Command(program(t, "chromedriver"), "--port=0")
	return connect(t, driver, `successfully on port (\d+)`, object{"goog:chromeOptions": options})
}

// firefoxSettings keep it off the network, and from starting a process for each page.
const firefoxSettings = `
user_pref("network.dns.disabled", true);
user_pref("fission.autostart", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.ipc.keepProcessesAlive.file", 1);
user_pref("browser.newtab.preload", false);
`

func startFirefox(t testing.TB) *browser {
	profile := newProfile(t)
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
	firefox := exec.Command(program(t, "firefox-esr", "firefox"), "--headless", "--profile", profile, "--remote-debugging-port=0", "about:blank")
	firefox.Env = append(os.Environ(), "HOME="+profile)
	return connect(t, firefox, `listening on ws://[^:]+:(\d+)`, object{})
}

// program returns the first of names that is on PATH. If none is, the test is skipped, except in CI.
func program(t testing.TB, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on PATH; install it", names[0])
	}
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

// newProfile is not t.TempDir, which fails a test if a browser's helpers still write there as it is removed.
func newProfile(t testing.TB) string {
	dir, err := os.MkdirTemp("", "browser") //nolint:usetesting // See above.
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// connect starts a server, reads its port from what it prints, and opens a session there.
func connect(t testing.TB, server *exec.Cmd, portPattern string, capabilities object) *browser {
	output, err := server.StdoutPipe()
	must(t, err)
	server.Stderr = server.Stdout
	must(t, server.Start())
	kill := func() { _ = server.Process.Kill() }
	t.Cleanup(func() { kill(); _ = server.Wait() })
	defer time.AfterFunc(browserWait, kill).Stop()

	var printed bytes.Buffer
	var port []string
	for lines := bufio.NewScanner(io.TeeReader(output, &printed)); port == nil; {
		if !lines.Scan() {
			t.Fatalf("%s named no port:\n%s", server.Path, &printed)
		}
		port = regexp.MustCompile(portPattern).FindStringSubmatch(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()

	b := &browser{t: t}
	b.conn, _, err = websocket.Dial(t.Context(), "ws://127.0.0.1:"+port[1]+"/session", nil)
	must(t, err)
	b.conn.SetReadLimit(-1)
	b.call("session.new", object{"capabilities": object{"alwaysMatch": capabilities}})
	t.Cleanup(func() { b.t = t; b.call("browser.close", object{}) })
	b.tab = b.call("browsingContext.getTree", object{})["contexts"].([]any)[0].(object)["context"].(string)
	b.call("session.subscribe", object{"events": []string{"log.entryAdded", "browsingContext.userPromptOpened"}})
	return b
}

// call returns the result of a command. Any event fails the test, as the only
// ones asked for are a script's errors and dialogs.
func (b *browser) call(method string, params object) object {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), browserWait)
	defer cancel()
	b.calls++
	must(b.t, wsjson.Write(ctx, b.conn, object{"id": b.calls, "method": method, "params": params}))
	for {
		var reply struct {
			Type, Message string
			Result        object
			Params        json.RawMessage
		}
		must(b.t, wsjson.Read(ctx, b.conn, &reply))
		switch reply.Type {
		case "success":
			return reply.Result
		case "event":
			b.t.Errorf("in the page: %s", reply.Params)
		default:
			b.t.Fatalf("%s: %s", method, reply.Message)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
