package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// Two marks are hidden from the parser, as code points that no text may hold.
// It takes the "?" of [cusolverDn?gesvd] for a syntax error, and it silently
// drops the "!" of the shell line "! grep leak log", which inverts a test.
var (
	hide   = strings.NewReplacer("?", "\uFDD0", "! ", "\uFDD1 ")
	reveal = strings.NewReplacer("\uFDD0", "?", "\uFDD1", "!")
)

// parse returns the file's one document, or nil if it has none.
func parse(path string, data []byte) (root *yaml.Node, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := hide.Replace(string(data))
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(path, text, err)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, Pos{path, doc.Line}.Errorf(`a second document begins here; remove the "---" and join the two`)
		default:
			root = doc.Content[0]
			restore(root)
		}
	}
}

func restore(n *yaml.Node) {
	n.Value = reveal.Replace(n.Value)
	for _, child := range n.Content {
		restore(child)
	}
}

func syntaxError(path, text string, err error) error {
	msg := strings.TrimPrefix(err.Error(), "yaml: ")
	switch before, _, nbsp := strings.Cut(text, ":\u00a0"); {
	case nbsp:
		msg += fmt.Sprintf("; line %d has a no-break space after its colon: type a plain one", 1+strings.Count(before, "\n"))
	case strings.HasPrefix(text, "```"):
		msg += "; remove the ``` lines around the YAML"
	case strings.Contains(msg, "unknown anchor"), strings.Contains(msg, "alphabetic or numeric"):
		msg += `; put quotes around a pattern that begins with "*"`
	case strings.Contains(msg, "cannot start any token"), strings.Contains(msg, "tab character"):
		msg += "; indent with spaces, not tabs, and quote a value that begins with a symbol"
	case strings.Contains(msg, "mapping values are not allowed"):
		msg += `; check the indentation, and quote a value that holds ": "`
	case strings.Contains(msg, "UTF-8"):
		msg += "; save the file as UTF-8"
	}
	if rest, ok := strings.CutPrefix(msg, "line "); ok {
		return fmt.Errorf("%s:%s", path, rest)
	}
	return fmt.Errorf("%s: %s", path, msg)
}

// instead says what stands where a mapping should, and if it is a form that
// other tools take, how to write it here.
func instead(n *yaml.Node) string {
	found, first := fmt.Sprintf("not %.40q", n.Value), n
	if n.Kind == yaml.SequenceNode {
		if found = "not a list"; len(n.Content) > 0 {
			first = n.Content[0]
		}
	}
	switch name, _, assigns := strings.Cut(first.Value, "="); {
	case assigns && !strings.ContainsAny(name, " :"):
		return fmt.Sprintf(`%s; write "%s: value" for %[2]s=value`, found, name)
	case len(first.Content) > 1 && first.Content[0].Value == "name":
		return fmt.Sprintf(`%s; write "%s:" for "- name: %[2]s"`, found, first.Content[1].Value)
	case strings.Contains(n.Value, ":"):
		return found + "; put a plain space after the colon"
	}
	return found
}
