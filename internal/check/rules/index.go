package rules

import (
	"iter"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check/finding"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/result"
)

// index finds the few rules that may match a finding, so that thousands of rules
// need not each be tried on thousands of findings. A word that a glob spells out
// in full must be a word of the finding. Each rule is filed under the rarest such
// word that it has, and a rule with none is always tried.
type index struct {
	byWord map[string][]int // positions in the set
	always []int
}

func newIndex(rules []*Rule) index {
	required, uses := make([][]string, len(rules)), map[string]int{}
	for i, r := range rules {
		required[i] = r.requiredWords()
		for _, word := range required[i] {
			uses[word]++
		}
	}
	x := index{byWord: map[string][]int{}}
	for i, words := range required {
		if len(words) == 0 {
			x.always = append(x.always, i)
			continue
		}
		rarest := slices.MinFunc(words, func(a, b string) int { return uses[a] - uses[b] })
		x.byWord[rarest] = append(x.byWord[rarest], i)
	}
	return x
}

// candidates returns, in order, the positions of the rules that may match f.
func (x index) candidates(f *result.Finding) []int {
	found := slices.Clone(x.always)
	if len(x.byWord) == 0 {
		return found
	}
	seen := map[string]bool{}
	for _, name := range allNames(f) {
		for word := range words(name) {
			if filed := x.byWord[word]; filed != nil && !seen[word] {
				found, seen[word] = append(found, filed...), true
			}
		}
	}
	slices.Sort(found)
	return found
}

// allNames returns what the keys that place a finding are matched against.
func allNames(f *result.Finding) []string {
	names := append(finding.TemplateNames(f), f.Kernel, symbol.Bare(f.Kernel), f.File, f.API, f.Origin)
	for _, a := range append(sequence(f.Device, f.Runtime, f.Host), f.Race...) {
		names = append(names, a.Direction, a.Func, symbol.Bare(a.Func), a.File, a.Module)
	}
	return names
}

// requiredWords returns words that every finding which the rule matches must have.
func (r *Rule) requiredWords() (required []string) {
	for _, k := range r.keys(nil) {
		// Of several alternatives, none is required.
		if !k.places || !k.sequence && len(k.value.Items) > 1 {
			continue
		}
		for _, item := range k.value.Items {
			if strings.Contains(item, RegexpPrefix) {
				continue
			}
			for word := range words(label.ReplaceAllString(item, " ")) {
				if !strings.ContainsAny(word, "*?") {
					required = append(required, word)
				}
			}
		}
	}
	return required
}

// words splits a name or a glob at its punctuation. A wildcard stays in its word.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(" :/\\.,<>()[]{}&=", c) })
}
