package html

// What a reader does to a page, by real input events, and what they then see.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cordon-ci/cordon/internal/result"
)

// WebDriver's codes for keys.
const (
	backspace = "\ue003"
	tab       = "\ue004"
	enter     = "\ue007"
	control   = "\ue009"
	escape    = "\ue00c"
	end       = "\ue010"
	left      = "\ue012"
	right     = "\ue014"
)

// Windows, in CSS pixels.
var (
	laptop = object{"width": 960, "height": 600}
	phone  = object{"width": 360, "height": 640}
)

// save writes a run's page, and returns its address.
func save(t testing.TB, run *result.Run) string {
	t.Helper()
	var page bytes.Buffer
	must(t, Write(&page, run))
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, page.Bytes(), 0o600))
	return "file://" + path
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.load(address, "browsingContext.navigate", object{"context": b.tab, "url": address, "wait": "complete"})
}

func (b *browser) reload() {
	b.t.Helper()
	b.load(b.eval("location"), "browsingContext.reload", object{"context": b.tab, "wait": "complete"})
}

// load gives a command that replaces the document with the one at address. It waits for that one itself,
// since Firefox may answer while it still has the old one, or a blank one that stands between the two.
func (b *browser) load(address, method string, params object) {
	b.t.Helper()
	old := b.eval("performance.timeOrigin")
	b.call(method, params)
	b.sees(fmt.Sprintf(`performance.timeOrigin != %s && location.href == new URL(%q).href && document.readyState`, old, address), "complete")
}

func (b *browser) back() {
	b.t.Helper()
	b.call("browsingContext.traverseHistory", object{"context": b.tab, "delta": -1})
}

func (b *browser) resize(window object) {
	b.t.Helper()
	b.call("browsingContext.setViewport", object{"context": b.tab, "viewport": window})
}

// eval returns the value of an expression, awaited and as text.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	reply := b.call("script.evaluate", object{
		"expression": "(async () => String(await (" + expression + ")))()", "target": object{"context": b.tab}, "awaitPromise": true,
	})
	if reply["type"] != "success" {
		b.t.Fatalf("%s: %v", expression, reply["exceptionDetails"].(object)["text"])
	}
	return reply["result"].(object)["value"].(string)
}

func (b *browser) number(expression string) float64 {
	b.t.Helper()
	value, err := strconv.ParseFloat(b.eval(expression), 64)
	must(b.t, err)
	return value
}

// element returns an expression for the first element that matches selector and holds text.
func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))`, selector, text)
}

type point struct{ X, Y int }

// locate scrolls to an element, and returns a point near the start of its first line.
func (b *browser) locate(selector, text string) (p point) {
	b.t.Helper()
	b.sees(element(selector, text)+` !== undefined`, "true")
	must(b.t, json.Unmarshal([]byte(b.eval(`(e => {
		e.scrollIntoView({block: "nearest"});
		const [box] = e.getClientRects();
		return JSON.stringify({x: Math.round(box.left + 8), y: Math.round(box.top + 8)});
	})(`+element(selector, text)+`)`)), &p))
	return p
}

func (b *browser) perform(device string, actions ...object) {
	b.t.Helper()
	b.call("input.performActions", object{"context": b.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}})
	b.call("input.releaseActions", object{"context": b.tab}) // Else the next click could be this one's second.
}

var buttonDown, buttonUp = object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0}

func moveTo(p point) object { return object{"type": "pointerMove", "x": p.X, "y": p.Y} }

func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.perform("pointer", moveTo(b.locate(selector, text)), buttonDown, buttonUp)
}

func (b *browser) tap(p point) {
	b.t.Helper()
	b.call("input.performActions", object{"context": b.tab, "actions": []object{{
		"type": "pointer", "id": "finger", "parameters": object{"pointerType": "touch"}, "actions": []object{moveTo(p), buttonDown, buttonUp},
	}}})
}

// press types each key in turn.
func (b *browser) press(keys string) {
	b.t.Helper()
	var actions []object
	for _, key := range strings.Split(keys, "") {
		actions = append(actions, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	b.perform("key", actions...)
}

func (b *browser) pressWithControl(key string) {
	b.t.Helper()
	b.perform("key", object{"type": "keyDown", "value": control}, object{"type": "keyDown", "value": key})
}

// search types text over whatever is in the search box.
func (b *browser) search(text string) {
	b.t.Helper()
	b.click("#search", "")
	b.pressWithControl("a")
	b.press(text)
}

// await waits until the value of an expression is as wanted.
func (b *browser) await(expression string, want any, ok func(string) bool) {
	b.t.Helper()
	for deadline := time.Now().Add(browserWait / 6); ; time.Sleep(20 * time.Millisecond) {
		got := b.eval(expression)
		if ok(got) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("at %s, %s\nwant %q, got:\n%.3000s", b.eval("location.hash"), expression, want, got)
		}
	}
}

func (b *browser) sees(expression, want string) {
	b.t.Helper()
	b.await(expression, want, func(got string) bool { return got == want })
}

// shows checks that the visible text of an element holds each of want, in order.
func (b *browser) shows(selector string, want ...string) {
	b.t.Helper()
	b.await(element(selector, "")+`?.innerText`, want, func(rest string) (found bool) {
		for _, text := range want {
			if _, rest, found = strings.Cut(rest, text); !found {
				break
			}
		}
		return found
	})
}

func (b *browser) counts(selector string, want int) {
	b.t.Helper()
	b.sees(fmt.Sprintf(`document.querySelectorAll(%q).length`, selector), fmt.Sprint(want))
}

// onScreen checks that all of an element can be seen without scrolling.
func (b *browser) onScreen(selector, text string) {
	b.t.Helper()
	b.sees(`(box => box?.height > 0 && box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth)(`+
		element(selector, text)+`?.getBoundingClientRect())`, "true")
}
