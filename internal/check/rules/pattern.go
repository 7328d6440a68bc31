package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/filter"
	"github.com/cordon-ci/cordon/internal/result"
)

const (
	// RegexpPrefix begins a pattern that is a regular expression, not a glob.
	RegexpPrefix = "re:"
	// Ellipsis stands for any number of frames.
	Ellipsis = "..."
)

// pattern is a glob or a regular expression. Either must match a whole name.
type pattern struct {
	glob string
	re   *regexp.Regexp
}

func parsePattern(text string) (pattern, error) {
	expr, isRegexp := strings.CutPrefix(text, RegexpPrefix)
	if expr == "" {
		return pattern{}, errors.New("a pattern is empty")
	}
	if !isRegexp {
		return pattern{glob: text}, nil
	}
	// Alone first, since a stray parenthesis could pair up with those of the anchors.
	if _, err := regexp.Compile(expr); err != nil {
		return pattern{}, err
	}
	re, err := regexp.Compile(`^(?:` + expr + `)$`)
	return pattern{re: re}, err
}

// match reports whether p matches any of the names.
func (p pattern) match(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if p.re != nil {
			return p.re.MatchString(name)
		}
		return filter.Glob(p.glob, name)
	})
}

// pathForms returns a path and each of its tails, down to the file's name.
func pathForms(path string) []string {
	forms := []string{path}
	for i := range len(path) {
		if path[i] == '/' || path[i] == '\\' {
			forms = append(forms, path[i+1:])
		}
	}
	return forms
}

// step matches one frame of a stack or one side of a race. A nil step is an ellipsis.
type step func(result.Access) bool

var label = regexp.MustCompile(`(?:^| )(func|module|file|access)=`)

// parseStep reads a pattern for a frame's function or module, or labelled
// patterns that must all hold: "func=main module=*_test".
func parseStep(text string, onDevice bool) (step, error) {
	if text == Ellipsis {
		return nil, nil
	}
	labels := label.FindAllStringSubmatchIndex(text, -1)
	if len(labels) == 0 || labels[0][0] != 0 {
		p, err := parsePattern(text)
		return func(a result.Access) bool {
			return p.match(funcForms(a.Func, onDevice)...) || p.match(a.Module, symbol.BaseName(a.Module))
		}, err
	}
	var terms []step
	for i, at := range labels {
		end := len(text)
		if i+1 < len(labels) {
			end = labels[i+1][0]
		}
		name := text[at[2]:at[3]]
		p, err := parsePattern(text[at[1]:end])
		if err != nil {
			return nil, fmt.Errorf("%s=: %w", name, err)
		}
		terms = append(terms, func(a result.Access) bool {
			if p.re != nil {
				return p.match(xmlForms(name, a, onDevice)...)
			}
			return p.match(labelled(name, a, onDevice)...)
		})
	}
	return func(a result.Access) bool {
		return !slices.ContainsFunc(terms, func(term step) bool { return !term(a) })
	}, nil
}

// xmlForms returns one part of a frame as NVIDIA's XML may have it. That is all
// that a regular expression sees, so an imported rule matches no more than it did.
func xmlForms(name string, a result.Access, onDevice bool) []string {
	form := labelled(name, a, onDevice)[0]
	switch {
	case name != "func" || form == "":
		return []string{form}
	case symbol.HasBuildPrefix(a.Func):
		return []string{form, a.Func}
	}
	// A frame does not keep whether its function is a const method.
	return []string{form, form + " const"}
}

// labelled returns the forms of one part of a frame, with that of NVIDIA's XML first.
func labelled(name string, a result.Access, onDevice bool) []string {
	switch name {
	case "func":
		return funcForms(a.Func, onDevice)
	case "module":
		return pathForms(a.Module)
	case "file":
		return pathForms(a.File)
	default:
		return []string{a.Direction}
	}
}

func funcForms(name string, onDevice bool) []string {
	if onDevice {
		return []string{symbol.Short(name), symbol.Bare(name), name}
	}
	return []string{name, symbol.Bare(name)}
}

// matchSteps reports whether the steps match all the frames, in order.
func matchSteps(steps []step, frames []result.Access) bool {
	i, j, gap, resume := 0, 0, -1, 0
	for j < len(frames) {
		switch {
		case i < len(steps) && steps[i] == nil:
			gap, resume = i, j
			i++
		case i < len(steps) && steps[i](frames[j]):
			i++
			j++
		case gap >= 0:
			resume++
			i, j = gap+1, resume
		default:
			return false
		}
	}
	return !slices.ContainsFunc(steps[i:], func(s step) bool { return s != nil })
}

// sequence joins stacks into the form that matchSteps takes.
func sequence(stacks ...[]result.Frame) []result.Access {
	var all []result.Access
	for _, f := range slices.Concat(stacks...) {
		all = append(all, result.Access{Frame: f})
	}
	return all
}
