package secret

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/shell"
)

// A command has a variable in the place of each secret, so that it can still be run.

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// variableFor returns the inherited variable that has this value, or else an unused
// name after the option's: API_TOKEN for --api-token.
func (s *Set) variableFor(name, value string) string {
	if holder := s.holderOf(value); holder != "" {
		return holder
	}
	base := strings.ToUpper(normalize(name))
	for n, candidate := 2, base; ; n++ {
		if s.inherited[candidate] == "" && !slices.Contains(slices.Collect(maps.Values(s.variables)), candidate) {
			return candidate
		}
		candidate = fmt.Sprintf("%s_%d", base, n)
	}
}

// holderOf returns an inherited variable that has this value, if possible one with a secret's name.
func (s *Set) holderOf(value string) (holder string) {
	for _, name := range slices.Sorted(maps.Keys(s.inherited)) {
		switch {
		case s.inherited[name] != value || !variableName.MatchString(name):
		case looksSecret(name) || s.isNamed(name):
			return name
		case holder == "" && isDistinctive(value):
			holder = name
		}
	}
	return holder
}

// part is some text of a word, and then the variable that stands for a secret, if any.
type part struct{ text, variable string }

// split cuts the word at i at its secrets. The word before may be its option.
func (s *Set) split(words []string, i int) (parts []part) {
	word, before := words[i], ""
	if i > 0 {
		before = words[i-1] + " "
	}
	text := before + word
	matches := slices.DeleteFunc(find(s.known(), text), func(m match) bool { return m.value < len(before) })
	if len(matches) == 0 {
		return []part{{text: word}}
	}
	// A variable may hold more than the secret, as a URL does that has a password.
	_, value, _ := strings.Cut(word, "=")
	for _, whole := range []string{word, value} {
		if holder := s.holderOf(whole); holder != "" && len(text)-len(whole) <= matches[0].value {
			return []part{{strings.TrimSuffix(word, whole), holder}}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	done := len(before)
	for _, m := range matches {
		secret := text[m.value:m.end]
		if s.variables[secret] == "" { // two secrets overlap
			s.variables[secret] = s.variableFor("secret", secret)
		}
		parts, done = append(parts, part{text[done:m.value], s.variables[secret]}), m.end
	}
	return append(parts, part{text: text[done:]})
}

// Shell is [shell.Join] with variables for the secrets: --api-token="$API_TOKEN".
func (s *Set) Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		for _, p := range s.split(words, i) {
			if p.text != "" || word == "" {
				quoted[i] += shell.Join(p.text)
			}
			if p.variable != "" {
				quoted[i] += `"$` + p.variable + `"`
			}
		}
	}
	return strings.Join(quoted, " ")
}

// Refer returns the words with ${NAME} for each secret, and those names, for [Restore].
func (s *Set) Refer(words []string) (referring, variables []string) {
	referring = make([]string, len(words))
	for i := range words {
		for _, p := range s.split(words, i) {
			referring[i] += p.text
			if p.variable != "" {
				referring[i] += "${" + p.variable + "}"
				variables = append(variables, p.variable)
			}
		}
	}
	return referring, slices.Compact(slices.Sorted(slices.Values(variables)))
}

// Restore undoes [Set.Refer] for one word, with the values that the variables have now.
func Restore(word string, variables []string, getenv func(string) string) (string, error) {
	var pairs []string
	for _, name := range variables {
		reference := "${" + name + "}"
		if strings.Contains(word, reference) && getenv(name) == "" {
			return "", fmt.Errorf("the run's argument %s had a secret, which cordon did not keep; set %s to it, or give the arguments again", word, name)
		}
		pairs = append(pairs, reference, getenv(name))
	}
	return strings.NewReplacer(pairs...).Replace(word), nil
}
