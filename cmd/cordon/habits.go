package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/suites"
)

// People type what they are used to typing for their framework. This file lets
// the command line take that, or say what cordon has in its place.

// takesTests reports whether the command has targets, and arguments for them.
func (l *commandLine) takesTests() bool {
	return len(l.command) == 1 && slices.Contains([]string{"run", "list", "debug"}, l.command[0])
}

// borrowedFlag is a framework's own flag that came before "--".
type borrowedFlag struct {
	kind  string
	words []string
}

// borrow takes a word that begins with a dash if it is one of a framework's
// everyday flags, and returns the words that are left.
func (l *commandLine) borrow(word string, rest []string) ([]string, bool) {
	name, attached := flagName(word)
	for _, kind := range suites.Kinds() {
		flags, words := suites.TraitsOf(kind).Flags, []string{word}
		switch {
		case !l.takesTests():
			return rest, false
		case slices.Contains(flags, word):
		case slices.Contains(flags, name) && len(name) == len("-l"): // as in -lx
			words, rest = []string{name}, append([]string{"-" + word[len(name):]}, rest...)
		case !slices.Contains(flags, name+"="):
			continue
		case !attached && len(rest) > 0 && !strings.HasPrefix(rest[0], "-"):
			words, rest = append(words, rest[0]), rest[1:]
		}
		l.borrowed = append(l.borrowed, borrowedFlag{kind, words})
		return rest, true
	}
	return rest, false
}

// flagName returns a flag with its dashes, and whether the word holds more.
func flagName(word string) (name string, attached bool) {
	if !strings.HasPrefix(word, "--") {
		return word[:2], len(word) > 2
	}
	name, _, attached = strings.Cut(word, "=")
	return name, attached
}

// borrowConfig takes the value of -c if it names a framework's file, and not cordon's.
func (l *commandLine) borrowConfig(file string) bool {
	for _, kind := range suites.Kinds() {
		for _, pattern := range suites.TraitsOf(kind).ConfigFiles {
			if matches, _ := filepath.Match(pattern, filepath.Base(file)); matches && l.takesTests() {
				l.borrowed = append(l.borrowed, borrowedFlag{kind, []string{"-c", file}})
				return true
			}
		}
	}
	return false
}

// borrowedByKind returns a borrowed flag for each kind of suite that has any.
func (l commandLine) borrowedByKind() map[string]string {
	flags := map[string]string{}
	for _, b := range l.borrowed {
		flags[b.kind] = strings.Join(b.words, " ")
	}
	return flags
}

// packageName matches what may be the name of an installed package, or of tests in one.
var packageName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*(::.*)?$`)

// targetsAndArgs returns the line's targets, or else the suites that --suites names,
// and the test programs' arguments. If the line has a framework's flag for installed
// packages, their names are among the arguments, for that framework to find.
func (l commandLine) targetsAndArgs(cfg *config.Resolved) (targets, args []string) {
	ofPackages := slices.ContainsFunc(l.borrowed, func(b borrowedFlag) bool { return b.words[0] == suites.TraitsOf(b.kind).PackageFlag })
	args = slices.Clone(l.args)
	for _, operand := range l.operands {
		if _, isSuite := cfg.Suites[operand]; ofPackages && !isSuite && packageName.MatchString(operand) {
			args = append(args, operand)
		} else {
			targets = append(targets, operand)
		}
	}
	if len(targets) == 0 {
		targets = cfg.ChosenSuites
	}
	return targets, args
}

// debuggerFlag returns the argument that asks a framework for a prompt, if there is one.
func (l commandLine) debuggerFlag() string {
	for _, kind := range suites.Kinds() {
		for _, flag := range suites.TraitsOf(kind).DebuggerFlags {
			if slices.Contains(l.args, flag) {
				return flag
			}
		}
	}
	return ""
}

// argumentsFile returns the file that an operand such as @list.txt stands for,
// or "". A target that really has such a name stays a target.
func (l *commandLine) argumentsFile(operand string) string {
	file, marked := strings.CutPrefix(operand, "@")
	if !marked || !l.takesTests() {
		return ""
	}
	path, _, _ := strings.Cut(operand, "::")
	if _, err := os.Lstat(path); err == nil {
		return ""
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return file
}

// readArguments returns a file's lines, each of which is one argument.
func readArguments(file string) (words []string, err error) {
	data, err := os.ReadFile(file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("@%s: %w", file, err)
	}
	for line := range strings.Lines(string(data)) {
		if word := strings.TrimSpace(line); word != "" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("@%s is empty; leave it out to run every test", file)
	}
	return words, nil
}
