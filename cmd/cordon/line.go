package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// commandLine is the arguments, sorted out. The cli package routes commands and
// writes their help, but it wants flags before operands and knows no -j4 or -vv.
type commandLine struct {
	command  []string
	flags    []flagValue
	operands []string
	args     []string // those after "--", and then the borrowed ones
	borrowed []borrowedFlag
	secrets  []string // in a line from a journal, the variables that stand for its secrets
}

type flagValue struct{ name, value string }

// parse returns as much of the line as it understood, even with an error.
func parse(commands []*cli.Command, words []string) (l commandLine, err error) {
	known := []cli.Flag{cli.HelpFlag, cli.VersionFlag}
	for len(commands) > 0 && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		if words[0] == "help" {
			words = append(words[1:], "--help")
			continue
		}
		var names []string
		for _, c := range commands {
			names = append(names, c.Name)
		}
		i := slices.Index(names, words[0])
		if i < 0 {
			return l, yamlfile.Unknown("command", words[0], names)
		}
		l.command, words = append(l.command, words[0]), words[1:]
		known, commands = append([]cli.Flag{cli.HelpFlag}, commands[i].Flags...), commands[i].Subcommands
	}
	if i := slices.Index(words, "--"); i >= 0 {
		words, l.args = words[:i], words[i+1:]
	}
	err = l.takeWords(known, words, nil)
	for _, b := range l.borrowed {
		l.args = slices.Concat(l.args, b.words)
	}
	if len(commands) > 0 && len(l.operands) > 0 && err == nil {
		err = fmt.Errorf("%s must come before any flag", l.operands[0])
	}
	return l, err
}

// takeWords reads flags and operands to their end, and returns the first
// mistake. Within are the files of arguments that are being read.
func (l *commandLine) takeWords(known []cli.Flag, words, within []string) (first error) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		var err error
		switch file := l.argumentsFile(word); {
		case slices.Contains(within, file):
			err = fmt.Errorf("%s includes itself", word)
		case file != "":
			var lines []string
			if lines, err = readArguments(file); err == nil {
				err = l.takeWords(known, lines, append(within, file))
			}
		case word == "-" || !strings.HasPrefix(word, "-"):
			l.operands = append(l.operands, word)
		default:
			words, err = l.takeFlag(known, word, words)
		}
		first = cmp.Or(first, err)
	}
	return first
}

// takeFlag reads one word that begins with a dash, and returns the words that are left.
func (l *commandLine) takeFlag(known []cli.Flag, word string, rest []string) ([]string, error) {
	name, value, attached := strings.Cut(word[2:], "=")
	short := word[1] != '-'
	if short {
		name, value, attached = word[1:2], strings.TrimPrefix(word[2:], "="), len(word) > 2
	}
	i := slices.IndexFunc(known, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
	if i < 0 {
		if rest, borrowed := l.borrow(word, rest); borrowed {
			return rest, nil
		}
		return rest, unknownFlag(known, word)
	}
	_, isSwitch := known[i].(*cli.BoolFlag)
	switch {
	case isSwitch && short && attached: // as in -xvs
		value, rest = "true", append([]string{"-" + value}, rest...)
	case isSwitch && !attached:
		value = "true"
	case !attached && len(rest) == 0:
		return nil, fmt.Errorf("%s needs a value", word)
	case !attached:
		value, rest = rest[0], rest[1:]
	}
	if name != "c" || !l.borrowConfig(value) {
		l.flags = append(l.flags, flagValue{known[i].Names()[0], value})
	}
	return rest, nil
}

func unknownFlag(known []cli.Flag, word string) error {
	if advice := counterpart(word); advice != "" {
		return fmt.Errorf("%s is another runner's flag; %s", word, advice)
	}
	flag, _, _ := strings.Cut(word, "=")
	var names []string
	for _, f := range known {
		names = append(names, f.Names()...)
	}
	guess := ""
	if meant := filter.Meant(strings.TrimLeft(flag, "-"), names); meant != "" {
		guess = fmt.Sprintf("; did you mean %q?", "--"+meant)
	}
	return fmt.Errorf(`unknown flag %q%s (a test program's own flags go after "--")`, flag, guess)
}

// canonical returns what the cli package needs of the line.
func (l commandLine) canonical() []string {
	for _, f := range l.flags {
		if f.name == "help" || f.name == "version" {
			return append(slices.Clone(l.command), "--"+f.name)
		}
	}
	return l.command
}

// words returns a line that means the same, with one word for each flag.
func (l commandLine) words() []string {
	words := slices.Clone(l.command)
	for _, f := range l.flags {
		words = append(words, "--"+f.name+"="+f.value)
	}
	words = append(words, l.operands...)
	if len(l.args) > 0 {
		words = append(append(words, "--"), l.args...)
	}
	return words
}

// values returns each option's values: all of a list's, else the last.
func (l commandLine) values() map[string][]string {
	values := map[string][]string{}
	for _, f := range l.flags {
		values[f.name] = append(values[f.name], f.value)
	}
	for _, o := range config.Options() {
		switch given := values[o.Name]; {
		case len(given) < 2 || o.List():
		case o.Counted:
			values[o.Name] = []string{strconv.Itoa(len(given))}
		default:
			values[o.Name] = given[len(given)-1:]
		}
	}
	return values
}

// over returns the earlier line with l's flags in place of its own, and l's
// operands and arguments if it has any. What is left of it gets its secrets back.
func (l commandLine) over(earlier commandLine) (merged commandLine, err error) {
	restore := func(word string) string {
		word, missing := secret.Restore(word, earlier.secrets, os.Getenv)
		err = cmp.Or(err, missing)
		return word
	}
	merged, given := l, l.values()
	merged.flags = nil
	for _, f := range earlier.flags {
		if given[f.name] == nil || f.name == "mask" {
			merged.flags = append(merged.flags, flagValue{f.name, restore(f.value)})
		}
	}
	merged.flags = append(merged.flags, l.flags...)
	if len(l.operands) == 0 {
		for _, operand := range earlier.operands {
			merged.operands = append(merged.operands, restore(operand))
		}
	}
	if len(l.args) == 0 {
		for _, arg := range earlier.args {
			merged.args = append(merged.args, restore(arg))
		}
	}
	return merged, err
}
