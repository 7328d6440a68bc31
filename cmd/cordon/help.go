package main

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

// helpWidth is the last column of a line of --help.
const helpWidth = 79

// flagsTemplate puts each flag's meaning below its names. The library puts it
// beside them, and does not wrap it.
const flagsTemplate = `{{range .VisibleFlagCategories}}
   {{.Name}}{{range .Flags}}{{$columns := split .String "\t"}}
      {{index $columns 0}}
            {{wrap (index $columns 1) 12}}{{end}}
{{end}}`

// printHelp is a [cli.HelpPrinter] whose output fits a terminal of 80 columns.
func printHelp(w io.Writer, template string, data any) {
	template = strings.ReplaceAll(template, `{{template "visibleFlagCategoryTemplate" .}}`, flagsTemplate)
	cli.HelpPrinterCustom(w, template, data, map[string]any{"split": strings.Split, "wrapAt": func() int { return helpWidth }})
}
