// Package secret finds the values of options and variables that have secret-like
// names, and keeps them out of what cordon writes.
//
// Tests get the real values, and are judged by their real output. Masking comes
// after that: a log passes through a [Writer], a journal's entry through [Masked],
// and a command line through [Set.Shell] or [Set.Refer].
package secret

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Set is the secrets of a run. It is safe for concurrent use, and nil is an empty one.
type Set struct {
	named     []string          // globs for more names, from the user
	inherited map[string]string // cordon's own environment

	mu        sync.RWMutex
	patterns  []pattern         // only ever appended to
	variables map[string]string // by secret text, the variable that stands for it in a command
}

// pattern is a secret as it may appear in a text. Only its value is masked.
type pattern struct {
	text       string
	valueStart int // after the name, if the value alone is too common
}

// New returns the secrets of an environment. Named holds globs for more names.
func New(environ, named []string) *Set {
	s := &Set{named: named, inherited: map[string]string{}, variables: map[string]string{}}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		s.inherited[name] = value
	}
	for _, pair := range slices.Sorted(slices.Values(environ)) {
		s.addWord(pair)
	}
	return s
}

// Add finds the secrets in a command's arguments, or in variables given as NAME=value.
func (s *Set) Add(words ...string) {
	if s == nil {
		return
	}
	for i, word := range words {
		name, value, assigns := strings.Cut(word, "=")
		if assigns && s.inherited[name] == value {
			continue
		}
		s.addWord(word)
		if i > 0 && option.MatchString(words[i-1]) && !strings.HasPrefix(word, "-") {
			s.addValue(words[i-1], word)
		}
	}
}

var (
	option     = regexp.MustCompile(`^--?[A-Za-z][\w.-]*$`)
	assignment = regexp.MustCompile(`(?s)^(-{0,2}[A-Za-z_][\w.-]*)=(.*)`)
	// A word may hold more names and values: a shell command, PYTEST_ADDOPTS, a URL.
	innerName   = regexp.MustCompile(`(?:^|[\s"'?&;])(--?[A-Za-z][\w.-]* |-{0,2}[A-Za-z_][\w.-]*=)`)
	innerValue  = regexp.MustCompile(`^(?:"([^"$]+)"|'([^']+)'|([^\s"'$-][^\s"'&;]*))`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/@$][^\s/@]*)@`)
)

func (s *Set) addWord(word string) {
	name := "url"
	if match := assignment.FindStringSubmatch(word); match != nil {
		name, word = match[1], match[2]
		s.addValue(name, word)
	}
	for _, match := range urlPassword.FindAllStringSubmatch(word, -1) {
		s.addValue(name+"_password", match[1])
	}
	if strings.Contains(word, "::") && strings.HasSuffix(word, "]") {
		return // a test's id, with parameters such as key=value
	}
	for rest := word; ; {
		at := innerName.FindStringSubmatchIndex(rest)
		if at == nil {
			return
		}
		inner := rest[at[2] : at[3]-1]
		rest = rest[at[1]:]
		if value := innerValue.FindStringSubmatch(rest); value != nil {
			s.addValue(inner, cmp.Or(value[1:]...))
		}
	}
}

// addValue adds the value of an option or a variable, if it is a secret.
func (s *Set) addValue(name, value string) {
	named := s.isNamed(name)
	if !named && (!looksSecret(name) || isChoice(name, value) || isFile(value)) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Programs indent and number the lines of a key, and strip the space around a value.
	for line := range strings.Lines(value) {
		switch line = strings.TrimSpace(line); {
		case isSetting(line):
		case named || isDistinctive(line):
			for _, text := range encodings(line) {
				s.addPattern(name, "", text)
			}
		default:
			for _, separator := range []string{"=", " ", ": ", "': '", `": "`} {
				s.addPattern(name, name+separator, line)
			}
		}
	}
}

func (s *Set) addPattern(name, before, value string) {
	if p := (pattern{before + value, len(before)}); !slices.Contains(s.patterns, p) {
		s.patterns = append(s.patterns, p)
	}
	if s.variables[value] == "" {
		s.variables[value] = s.variableFor(name, value)
	}
}

// notInFolderName matches what pytest replaces when it names a test's folder.
var notInFolderName = regexp.MustCompile(`\W`)

// encodings returns the value as it is, and as a URL, JSON, Python, pytest and a shell write it.
func encodings(value string) []string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any string can be encoded
	inJSON := strings.TrimSuffix(quoted.String()[1:], "\"\n")
	inID := inASCII(strings.ReplaceAll(value, `\`, `\\`), `\x%02x`)
	return []string{
		value,
		url.QueryEscape(value),
		inJSON,
		inASCII(inJSON, `\u%04x`),
		inID,
		notInFolderName.ReplaceAllString(inID, "_"),
		strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value),
		strings.ReplaceAll(value, `\`, `\\`),
		strings.ReplaceAll(value, `'`, `'\''`),
	}
}

// inASCII escapes other characters as Python does, those of Latin-1 in the given format.
func inASCII(text, latin1 string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r <= unicode.MaxASCII:
			escaped.WriteRune(r)
		case r <= unicode.MaxLatin1:
			fmt.Fprintf(&escaped, latin1, r)
		default:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}

// known returns the patterns so far.
func (s *Set) known() []pattern {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.patterns
}
