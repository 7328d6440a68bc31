package streams

import (
	"fmt"
	"math"
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

// turns is the most attempts that a correct test needs beyond its first. The first stream
// has a turn to itself, and any beyond the eighth share those of the second to the eighth.
const turns = 8

// held is the change of holding back the streams of a turn.
func held(turn int) result.Change { return result.Change(fmt.Sprintf("held_stream_%d", turn+1)) }

// changes returns the rows for the table by which verdicts are given, one for each turn.
func changes() (rows []verdict.Change) {
	for turn := range turns {
		with := fmt.Sprintf("with stream %d held back", turn+1)
		rows = append(rows, verdict.Change{
			Name: held(turn), With: with, Warning: "it fails " + with,
			Provokes:  func(pass result.Attempt) bool { return pass.Streams.Asynchronous() && pass.Streams.In(turn) > 0 },
			Suspicion: func(result.Attempt) verdict.Suspicion { return verdict.Likely },
			Doubt:     doubt, Parts: halves, Bug: bug, Depth: position,
		})
	}
	rows[0].Mark = mark
	return rows
}

func doubt(a result.Attempt) string {
	if a.Status == result.Skipped {
		return "it skipped itself with a stream held back"
	}
	return ""
}

// span is the operations of a turn from one number to another.
type span struct{ first, last int }

const spanFormat = "%d-%d"

func (s span) String() string { return fmt.Sprintf(spanFormat, s.first, s.last) }

// delays says which operations of an attempt are held back.
type delays struct {
	turn int // turns for none
	span
	describeFrom int // the first whose stack is taken
}

func delaysOf(c result.Conditions) delays {
	d := delays{turn: 0, span: span{0, math.MaxInt}, describeFrom: math.MaxInt}
	for d.turn < turns && !c.Changes.Has(held(d.turn)) {
		d.turn++
	}
	switch {
	case c.Purpose == result.Recur: // it is not known which will be the last
		d.describeFrom = 0
	case c.Purpose == result.Probe && len(c.Only) == 1:
		_, _ = fmt.Sscanf(c.Only[0], spanFormat, &d.first, &d.last) // halves wrote it
		d.describeFrom = d.last
	}
	return d
}

// halves returns the operations that an attempt held back, as two spans if there are several.
func halves(a result.Attempt) []string {
	d := delaysOf(a.Conditions)
	first, last := d.first, min(d.last, a.Streams.In(d.turn)-1)
	switch middle := (first + last) / 2; {
	case first > last:
		return nil
	case first == last:
		return []string{span{first, last}.String()}
	default:
		return []string{span{first, middle}.String(), span{middle + 1, last}.String()}
	}
}

// bug names the last operation that was delayed. To delay one delays all those behind it,
// so the earlier ones may be innocent.
func bug(narrowest result.Attempt) result.Finding {
	w := narrowest.Streams
	if w == nil || w.LastDelayed == nil {
		return missingWait(operation{})
	}
	f := *w.LastDelayed
	if len(halves(narrowest)) > 1 {
		f.Detail = "It may be an earlier operation of the same stream: the delays were not narrowed down to one.\n" + f.Detail
	}
	return f
}

// position tells which of several turns came closest to the bug. A delay also passes to
// each stream that rightly waits for the held one, and may do its harm there.
func position(narrowest result.Attempt) int {
	if narrowest.Streams == nil {
		return 0
	}
	return narrowest.Streams.Position
}

// mark says in a result what the tool left unchecked.
func mark(r *result.Result) {
	if r.Status != result.Passed || len(r.Attempts) == 0 || r.Attempts[0].Streams == nil {
		return
	}
	r.PassedOver = !r.Attempts[len(r.Attempts)-1].Streams.Asynchronous()
	if slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return a.Streams != nil && a.Streams.Cut }) {
		r.Warnings = append(r.Warnings, "it has so many steps that only the first few thousand were held back")
	}
}
