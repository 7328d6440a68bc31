package explain

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
)

// maxLogs is how many failing attempts show their logs: enough to compare.
const maxLogs = 3

// foldable is how much more of a log is read than is shown, so that lines which are folded away take no room from the others.
const foldable = 16 << 10

// Log is what one process printed.
type Log struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// ReadLog returns about limit bytes of a log as readable text, or why it can't.
func ReadLog(path string, limit int) string {
	if path == "" || limit <= 0 {
		return ""
	}
	s, err := clip.File(path, limit+foldable)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "[the log " + Name(path) + " is gone]"
	case err != nil:
		return "[cannot read the log: " + Name(err.Error()) + "]"
	}
	return strings.ToValidUTF8(clip.String(foldRunnerFrames(foldAsserts(Readable(s))), limit), "")
}

// assertingThread is the part of the driver's line on a failed assert that says which thread it was.
var assertingThread = regexp.MustCompile(`block: \[[\d,]+\], thread: \[[\d,]+\] Assertion `)

// foldAsserts replaces with a count the lines that repeat a failed assert for
// further threads. The driver prints one for each, which can be thousands.
func foldAsserts(log string) string {
	var shown []string
	var last string
	var repeats int
	for line := range strings.SplitSeq(log, "\n") {
		assert := assertingThread.ReplaceAllString(line, "")
		switch {
		case assert == line || assert != last:
			shown, last, repeats = append(shown, line), assert, 0
			continue
		case repeats > 0:
			shown = shown[:len(shown)-1]
		}
		repeats++
		shown = append(shown, "[the same assertion failed in "+Count(repeats, "more thread")+"]")
	}
	return strings.Join(shown, "\n")
}

// runnerFrames matches, in a stack that Python dumps at a crash or a hang, the frames of what only runs the test.
var runnerFrames = regexp.MustCompile(`(?m)(?:^  File "[^"\n]*/(?:_pytest|pluggy|cordon_pytest)/[^"\n]*", line \d+ in .*\n?)+`)

func foldRunnerFrames(log string) string {
	return strings.TrimSuffix(runnerFrames.ReplaceAllStringFunc(log, func(frames string) string {
		return "  (" + Count(strings.Count(frames, `  File "`), "system frame") + " hidden)\n"
	}), "\n")
}

// Logs returns the output worth showing for r, about limit bytes in all: that
// of its first failing attempts if it was repeated or flaky, and otherwise
// that of the attempt which decided its verdict.
func Logs(r *result.Result, limit int) []Log {
	if logs := failingLogs(r, limit); len(logs) > 0 {
		return logs
	}
	title := "output" + fromWhom(shownAttempt(r))
	if slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return a.Shared() && a.Log == r.Log }) {
		if !r.Status.Red() {
			return nil
		}
		title += ", shared with the other tests of its batch"
	}
	paths, titles := []string{r.Log}, []string{title}
	// Open MPI tells of an error in an MPI call there, and not on the rank.
	if launcher := shownAttempt(r).LauncherLog; launcher != "" && launcher != r.Log && r.Status.Red() {
		paths, titles = append(paths, launcher), append(titles, "output from the launcher")
	}
	var logs []Log
	for i, path := range paths {
		if text := ReadLog(path, limit/len(paths)); text != "" {
			logs = append(logs, Log{titles[i], text})
		}
	}
	return logs
}

// failingLogs returns the output of a repeated or flaky test's first failing attempts,
// and the failure's text too if that is told nowhere else.
func failingLogs(r *result.Result, limit int) (logs []Log) {
	var failing []int
	for i, a := range r.Attempts {
		if (r.Repeats != nil || r.Status == result.Flaky) && a.Counts() && a.Red() && len(failing) < maxLogs {
			failing = append(failing, i)
		}
	}
	for _, i := range failing {
		a, share := r.Attempts[i], limit/len(failing)
		text := ReadLog(a.Log, share)
		headline, told, _ := strings.Cut(a.Message, "\n")
		if !strings.Contains(r.Message, headline) && !holds(text, ending(Readable(told))) {
			text = strings.TrimLeft(text+"\n"+Readable(clip.String(told, share)), "\n")
		}
		title := fmt.Sprintf("output of failing attempt %d", i+1)
		if r.Repeats == nil { // which keeps only some of its attempts
			title += fmt.Sprintf(" of %d", len(r.Attempts))
		}
		if text != "" {
			logs = append(logs, Log{title + fromWhom(a), text})
		}
	}
	return logs
}

// maxOwnLines is how many lines of a message may come before the framework's
// failure text: a finding, what the guard saw, and the failure's own headline.
const maxOwnLines = 3

// Message returns about limit bytes of r's message. If one of the logs already
// shows the framework's failure text, only the lines before that are left.
func Message(r *result.Result, logs []Log, limit int) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(r.Message), "\n")
	first, rest = Readable(clip.String(first, limit)), Readable(clip.String(rest, limit))
	own, text := first, rest
	if clip.Mark.MatchString(rest) && slices.ContainsFunc(logs, func(log Log) bool { return holds(log.Text, ending(rest)) }) {
		return own // The message has lost its middle, so only its end can be compared.
	}
	for range maxOwnLines {
		if text == "" || slices.ContainsFunc(logs, func(log Log) bool { return holds(log.Text, text) }) {
			return own
		}
		line, after, _ := strings.Cut(text, "\n")
		own, text = own+"\n"+line, after
	}
	return strings.TrimSuffix(first+"\n"+rest, "\n")
}

// ending returns the last few lines of text, which are where a failure's text says what went wrong.
func ending(text string) string {
	const few = 5
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-few):], "\n")
}

// holds reports whether log has each line of text, in order.
func holds(log, text string) bool {
	for line := range strings.Lines(text) {
		var found bool
		if _, log, found = strings.Cut(log, strings.TrimSpace(line)); !found {
			return false
		}
	}
	return true
}
