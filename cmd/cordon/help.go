package main

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
)

// helpWidth is the last column of a line of --help.
const helpWidth = 79

// flagsTemplate puts each flag's meaning below its names. The library puts it
// beside them, and does not wrap it.
const flagsTemplate = `{{range inOrder .VisibleFlagCategories}}
   {{.Name}}{{range .Flags}}{{$columns := split .String "\t"}}
      {{index $columns 0}}
            {{wrap (index $columns 1) 12}}{{end}}
{{end}}`

// printHelp is a [cli.HelpPrinter] whose output fits a terminal of 80 columns.
func printHelp(w io.Writer, template string, data any) {
	template = strings.ReplaceAll(template, `{{template "visibleFlagCategoryTemplate" .}}`, flagsTemplate)
	cli.HelpPrinterCustom(w, template, data, map[string]any{"split": strings.Split, "inOrder": inOrder, "wrapAt": func() int { return helpWidth }})
}

// everydayFlags are the ten that most people need. The help of "cordon run" leads with them.
var everydayFlags = []string{"filter", "keyword", "lf", "exitfirst", "jobs", "timeout", "show-output", "memcheck", "junit", "html"}

const everyday = "Most used"

func withEverydayFirst(flags []cli.Flag) []cli.Flag {
	for _, flag := range flags {
		if !slices.Contains(everydayFlags, flag.Names()[0]) {
			continue
		}
		switch flag := flag.(type) {
		case *cli.BoolFlag:
			flag.Category = everyday
		case *cli.StringFlag:
			flag.Category = everyday
		}
	}
	return flags
}

// inOrder sorts the groups of flags as a run uses them. The library sorts them by name.
func inOrder(groups []cli.VisibleFlagCategory) []cli.VisibleFlagCategory {
	order := []string{everyday, config.Select, config.Run, config.Check, config.Report, config.Config, ""}
	return slices.SortedFunc(slices.Values(groups), func(a, b cli.VisibleFlagCategory) int {
		return slices.Index(order, a.Name()) - slices.Index(order, b.Name())
	})
}
