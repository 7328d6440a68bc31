package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// rerunRole says what the line to paste for a failure does with an option.
type rerunRole int

const (
	// carried gives the line the option's value in this run. It is the role of
	// every option that does not name another.
	carried rerunRole = iota
	// amongSeveral is carried only if the line makes more than one attempt, since
	// the option is about how attempts share the machine.
	amongSeveral
	// cleared is switched off. The option could keep the line from running its
	// tests here and now, or could judge it by the standard of a whole run. That
	// includes a baseline, which this very run's report may replace.
	cleared
	// spelledOut is replaced by other flags: a profile by the options that it
	// sets, and the run's tools by the test's own.
	spelledOut
	// noBearing is left alone, because a test that fails does so whatever its value.
	noBearing
)

// Rerun describes a line that runs some of this run's tests again.
type Rerun struct {
	Filtered bool   // it has a --filter of its own
	Tools    string // with commas between
	Several  bool   // it runs more than one test
	OneJob   bool   // those tests must not be spread over several processes
	XFail    bool   // it is to show the failure of a test that is known to fail
}

// RerunFlags returns the flags that give such a line the settings of this run.
// It leaves out those that the line gets anyway, whether or not it is pasted
// into a shell that has this one's CORDON_* variables.
func (r *Resolved) RerunFlags(line Rerun) []string {
	want := r.asked
	if line.OneJob {
		want.Jobs = 1
	}
	want.NoXFail = want.NoXFail || line.XFail
	flags := r.toolFlags(line.Tools)
	for i, o := range want.options() {
		switch o.rerun {
		case carried:
		case amongSeveral:
			if !line.Several && !want.Repeating() {
				continue
			}
		case cleared:
			if o.Name == "filter" && line.Filtered {
				continue
			}
			reflect.ValueOf(o.target).Elem().SetZero()
		case spelledOut, noBearing:
			continue
		}
		differs := func(usual Settings) bool {
			// Even at its default value, --timeout comes before a build folder's own.
			return !slices.Equal(usual.options()[i].flags(), o.flags()) || o.Name == "timeout" && want.TimeoutGiven && !usual.TimeoutGiven
		}
		if slices.ContainsFunc(r.usual, differs) {
			flags = append(flags, o.flags()...)
		}
	}
	return flags
}

func (r *Resolved) toolFlags(tools string) []string {
	switch {
	case tools == "memcheck":
		return []string{"--memcheck"}
	case tools != "":
		return []string{"--tool", tools}
	case slices.ContainsFunc(r.usual, func(usual Settings) bool { return len(usual.Tools)+len(usual.SanitizeTools) > 0 }):
		return []string{"--memcheck=false"}
	}
	return nil
}

// flags returns the words that give the option the value that it has.
func (o Option) flags() []string {
	flag := "--" + o.Name
	switch value := reflect.ValueOf(o.target).Elem().Interface().(type) {
	case bool:
		if !value {
			flag += "=false"
		}
		return []string{flag}
	case []string:
		if o.Commas || len(value) == 0 {
			return []string{flag, strings.Join(value, ",")}
		}
		var words []string
		for _, item := range value {
			words = append(words, flag, item)
		}
		return words
	case Duration:
		return []string{flag, value.text()}
	case Shard:
		return []string{flag, value.text()}
	default:
		if o.Counted {
			return []string{fmt.Sprintf("%s=%v", flag, value)}
		}
		return []string{flag, fmt.Sprint(value)}
	}
}
