package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed page/index.html page/style page/script
var parts embed.FS

// imports matches the one form of import that the script's modules use.
var imports = regexp.MustCompile(`(?m)^import \{[^}]*\} from "\./([\w-]+\.js)";\n`)

// frame returns what comes before and after a run's data, and is the same for every run.
func frame() (head, tail string, err error) {
	page, pageErr := parts.ReadFile("page/index.html")
	style, styleErr := joinStyles()
	script, scriptErr := link("main.js", map[string]bool{})
	digest := sha256.Sum256([]byte(script))
	fill := strings.NewReplacer("/*style*/", style, "/*script*/", script, "{{digest}}", base64.StdEncoding.EncodeToString(digest[:]))
	head, tail, _ = strings.Cut(string(page), "{{data}}")
	return fill.Replace(head), fill.Replace(tail), errors.Join(pageErr, styleErr, scriptErr)
}

// joinStyles returns all the style sheets. No rule depends on their order.
func joinStyles() (string, error) {
	var all strings.Builder
	paths, err := fs.Glob(parts, "page/style/*.css")
	for _, path := range paths {
		sheet, readErr := parts.ReadFile(path)
		all.Write(sheet)
		err = errors.Join(err, readErr)
	}
	return all.String(), err
}

// link returns a module with each import replaced by the module that it names,
// unless that came earlier. So building cordon takes no JavaScript tool, and the
// price is that no two modules may declare the same name at their top level.
func link(name string, linked map[string]bool) (string, error) {
	if linked[name] {
		return "", nil
	}
	linked[name] = true
	source, err := parts.ReadFile("page/script/" + name)
	script := imports.ReplaceAllStringFunc(string(source), func(statement string) string {
		module, linkErr := link(imports.FindStringSubmatch(statement)[1], linked)
		err = errors.Join(err, linkErr)
		return module
	})
	return script, err
}
