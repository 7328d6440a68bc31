package config

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites"
)

// Command is a program and its arguments, or else one line for a shell.
type Command []string

func (c Command) isBlank() bool { return strings.TrimSpace(strings.Join(c, "")) == "" }

func (c Command) isLine() bool { return len(c) == 1 && strings.ContainsAny(c[0], " \t\n;|&$") }

// Words returns the program and its arguments. A line has any words that follow
// them as "$@", and is called by this name.
func (c Command) Words(name string) []string {
	if c.isLine() {
		return []string{"/bin/sh", "-ec", c[0], name}
	}
	return c
}

// RunnerWords is Words for a suite's list and run. A line gets a case's name from
// a variable, so that no name is read as code. It fails if any part of a pipeline
// does, or a listing that crashed would seem whole.
func (c Command) RunnerWords(name string) []string {
	if !c.isLine() {
		return c
	}
	line := c[0]
	for placeholder, variable := range suites.CaseVariables {
		line = strings.ReplaceAll(line, placeholder, `"$`+variable+`"`)
	}
	return []string{"bash", "-eo", "pipefail", "-c", line, name}
}

var (
	// quoted matches what a shell escapes, quotes or ignores.
	quoted = regexp.MustCompile(`(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?:^|\s)#[^\n]*`)
	// interpreter matches the programs that run the word after -c as code.
	interpreter = regexp.MustCompile(`^((ba|da|z|k)?sh|python[\d.]*)$`)
	codeFlag    = regexp.MustCompile(`^-[a-z]*c$`)
)

// checkCase returns an error unless the command gets a case's name, and as text.
func (c Command) checkCase() error {
	switch {
	case !slices.ContainsFunc(c, hasPlaceholder):
		return errors.New("run needs {case}, where the name of the case is to go")
	case c.isLine() && slices.ContainsFunc(quoted.FindAllString(c[0], -1), hasPlaceholder):
		return errors.New("run: write {case} outside quotes and comments; cordon keeps it one word")
	}
	for i := 2; i < len(c); i++ {
		interpreted := slices.ContainsFunc(c[:i], func(word string) bool { return interpreter.MatchString(filepath.Base(word)) })
		if interpreted && codeFlag.MatchString(c[i-1]) && hasPlaceholder(c[i]) {
			return errors.New("run: the name of a case would be read as code; pass {case} as an argument after the code")
		}
	}
	return nil
}

func hasPlaceholder(text string) bool {
	for placeholder := range suites.CaseVariables {
		if strings.Contains(text, placeholder) {
			return true
		}
	}
	return false
}
