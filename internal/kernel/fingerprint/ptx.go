package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
)

// declaration is a function or a variable at the top level of PTX.
type declaration struct {
	name   string
	words  []string
	kernel bool
}

func readPTX(image []byte) (map[string]Kernel, error) {
	text, _, _ := bytes.Cut(image, []byte{0})
	parts, entries := map[string]*part{}, map[string]*part{}
	declarations := declarationsOf(text)
	for _, d := range declarations {
		if parts[d.name] == nil { // a prototype shares its function's
			parts[d.name] = &part{}
		}
		if d.kernel {
			entries[d.name] = parts[d.name]
		}
	}
	for _, d := range declarations {
		p := parts[d.name]
		content, locals := bytes.Clone(p.hash[:]), map[string]string{}
		for _, word := range d.words {
			switch other := parts[word]; {
			case other != nil && !d.isExternal(word):
				word, p.refers = "@", append(p.refers, other)
			case isGenerated(word):
				if locals[word] == "" {
					locals[word] = "$" + strconv.Itoa(len(locals))
				}
				word = locals[word]
			}
			content, p.shared = append(append(content, word...), ' '), p.shared || word == ".shared"
		}
		p.hash = sha256.Sum256(content)
	}
	return kernelsOf(entries, new(allowanceFor(image)))
}

// isExternal reports whether the word names what d declares and the driver supplies.
func (d declaration) isExternal(word string) bool {
	return word == d.name && d.words[0] == ".extern" && d.words[1] == ".func"
}

// isGenerated reports whether a word is a label or a local name, which may hold
// its function's name or place in the file. No instruction looks like that.
func isGenerated(word string) bool {
	return word[0] == '$' || word[0] == '_' && len(word) > 1 || strings.Contains(word, "_param_")
}

func declarationsOf(text []byte) (all []declaration) {
	var s scanner.Scanner
	s.Init(bytes.NewReader(text))
	s.Mode, s.Error = scanner.ScanIdents|scanner.ScanStrings|scanner.ScanComments|scanner.SkipComments, func(*scanner.Scanner, string) {}
	s.IsIdentRune = func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$%.", r)
	}

	var d declaration
	depth := 0
	for token := s.Scan(); token != scanner.EOF; token = s.Scan() {
		word := s.TokenText()
		switch word {
		case ".loc", ".file", ".version", ".target", ".address_size": // each ends with its line
			for next := s.Next(); next != '\n' && next != scanner.EOF; {
				next = s.Next()
			}
			continue
		case "(", "{":
			depth++
		case ")", "}":
			depth--
		case ".entry":
			d.kernel = true
		}
		d.words = append(d.words, word)
		if isName := token == scanner.Ident && word[0] != '.' && !unicode.IsDigit(rune(word[0])); isName && depth == 0 && d.name == "" {
			d.name = word
		}
		if depth == 0 && (word == ";" || word == "}") {
			if d.name != "" { // a section of debugging information has none
				all = append(all, d)
			}
			d = declaration{}
		}
	}
	return all
}
