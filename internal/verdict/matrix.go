package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/result"
)

// matrixHints names the matrix values that failures follow: a test fails
// whenever the variable has one of them, and never otherwise.
func matrixHints(tests []result.Result) (hints []string) {
	type variants struct{ red, green []map[string]string }
	byTest := map[string]*variants{}
	for _, r := range tests {
		if len(r.Matrix) == 0 || !r.Status.Red() && !r.Status.Ran() {
			continue
		}
		name := strings.TrimSuffix(r.Suite+"::"+r.Name+"@"+r.Tool, "@")
		if byTest[name] == nil {
			byTest[name] = &variants{}
		}
		if v := byTest[name]; r.Status.Red() {
			v.red = append(v.red, r.Matrix)
		} else {
			v.green = append(v.green, r.Matrix)
		}
	}
	following := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(byTest)) {
		if values := followed(byTest[name].red, byTest[name].green); values != "" {
			following[values] = append(following[values], name)
		}
	}
	for _, values := range slices.Sorted(maps.Keys(following)) {
		hints = append(hints, fmt.Sprintf("the failure follows %s: %s", values, someOf(following[values])))
	}
	return hints
}

// followed returns the condition that holds of every red combination and of no
// green one, or "" if there is no such simple one.
func followed(red, green []map[string]string) string {
	if len(red) == 0 || len(green) == 0 {
		return ""
	}
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(red[0])) {
		values := map[string]bool{}
		for _, m := range red {
			values[m[name]] = true
		}
		before := len(green)
		green = slices.DeleteFunc(slices.Clone(green), func(m map[string]string) bool { return !values[m[name]] })
		if len(green) < before {
			terms = append(terms, name+"="+strings.Join(slices.Sorted(maps.Keys(values)), "|"))
		}
	}
	if len(green) > 0 {
		return ""
	}
	return strings.Join(terms, " with ")
}
