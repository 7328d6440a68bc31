package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
)

// suggestions is what could stand in a word's place.
type suggestions struct {
	words []suggestion
	files bool // the shell should offer files too
}

type suggestion struct{ word, help string }

func (s *suggestions) add(prefix, help string, words ...string) {
	for _, word := range words {
		s.words = append(s.words, suggestion{prefix + word, strings.ReplaceAll(help, "`", "")})
	}
}

// suggest completes the last word after "--". It prints "files" or "words",
// then a line for each candidate, with its help after a tab.
func (a *app) suggest(*cli.Context) error {
	before, word := a.line.args, ""
	if last := len(before) - 1; last >= 0 {
		before, word = before[:last], before[last]
	}
	s := complete(a.commands(), before, word)
	mode := "words"
	if s.files {
		mode = "files"
	}
	fmt.Fprintln(a.stdout, mode)
	for _, c := range s.words {
		if strings.HasPrefix(c.word, word) && !strings.ContainsFunc(c.word, unicode.IsControl) {
			fmt.Fprintln(a.stdout, strings.TrimSuffix(c.word+"\t"+c.help, "\t"))
		}
	}
	return nil
}

func complete(commands []*cli.Command, before []string, word string) (s suggestions) {
	if slices.Contains(before, "--") {
		return suggestions{files: true}
	}
	// A flag that waits for its value takes the marker for it, however it was written.
	const marker = "-\x00"
	line, _ := parse(commands, append(slices.Clone(before), marker))
	command := &cli.Command{Subcommands: commands, Flags: []cli.Flag{cli.VersionFlag}}
	for _, name := range line.command {
		command = command.Command(name)
	}
	if i := slices.IndexFunc(line.flags, func(f flagValue) bool { return f.value == marker }); i >= 0 {
		return completeValue(line, line.flags[i].name, "", word)
	}
	switch flag, value, attached := strings.Cut(word, "="); {
	case attached && strings.HasPrefix(flag, "--"):
		return completeValue(line, flag[2:], flag+"=", value)
	case strings.HasPrefix(word, "-"):
		for _, f := range append(command.Flags, cli.HelpFlag) {
			s.add("--", f.(cli.DocGenerationFlag).GetUsage(), f.Names()[0])
		}
	case len(command.Subcommands) > 0:
		for _, c := range command.VisibleCommands() {
			s.add("", c.Usage, c.Name)
		}
	case strings.Contains(command.ArgsUsage, "TARGET"):
		s.add("", "suite", configFile(line).SuiteNames()...)
		s.files = true
	default:
		s.files = command.ArgsUsage != ""
	}
	return s
}

// completeValue completes an option's value, which follows prefix in its word.
func completeValue(line commandLine, name, prefix, value string) (s suggestions) {
	for _, o := range config.Options() {
		switch {
		case o.Name != name && !slices.Contains(o.Aliases, name):
		case o.Name == "profile":
			s.add(prefix, "", slices.Sorted(maps.Keys(configFile(line).Profiles))...)
		case o.Commas:
			s.add(prefix+value[:strings.LastIndexByte(value, ',')+1], "", o.Choices...)
		default:
			s.add(prefix, "", o.Choices...)
			s.files = o.Path || slices.Contains([]string{"config", "python", "sanitizer"}, o.Name)
		}
	}
	return s
}

// configFile returns the file that the line would use, or an empty one if it has
// a mistake. The rest of a line that is being typed may make no sense yet.
func configFile(line commandLine) *config.File {
	path := os.Getenv("CORDON_CONFIG")
	if given := line.values()["config"]; given != nil {
		path = given[0]
	}
	cfg, _ := config.Resolve(map[string][]string{"config": {path}}, func(string) string { return "" })
	if cfg == nil {
		return &config.File{}
	}
	return &cfg.File
}
