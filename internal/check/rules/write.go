package rules

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Write writes a suppressions file, with the notes as comments at its head.
func Write(w io.Writer, rules []*Rule, notes []string) error {
	text := func(s string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(s, "?")}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, r := range rules {
		entry := &yaml.Node{Kind: yaml.MappingNode}
		for _, pair := range [][2]string{{"id", r.ID}, {"reason", r.Reason}, {"expires", r.Expires}, {"action", r.Action}} {
			if pair[1] != "" {
				entry.Content = append(entry.Content, text(pair[0]), text(pair[1]))
			}
		}
		for _, k := range r.keysWithTests(nil) {
			items := &yaml.Node{Kind: yaml.SequenceNode}
			for _, item := range k.value.Items {
				items.Content = append(items.Content, text(item))
			}
			if len(items.Content) == 1 {
				items = items.Content[0]
			}
			if len(k.value.Items) > 0 {
				entry.Content = append(entry.Content, text(k.name), items)
			}
		}
		list.Content = append(list.Content, entry)
	}
	title := text("suppressions")
	for _, note := range notes {
		title.HeadComment += "# " + strings.Trim(strconv.QuoteToGraphic(note), `"`) + "\n"
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{title, list}}), encoder.Close())
}
