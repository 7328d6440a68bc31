package memcheck

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// xmlRoot is the root of a report, and of a suppressions file of NVIDIA's.
const xmlRoot = "ComputeSanitizerOutput"

// element is any part of a record.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Comment  string    `xml:",comment"`
	Children []element `xml:",any"`
}

// child returns the first child of this name, or an empty element.
func (e element) child(name string) element {
	for _, c := range e.Children {
		if c.XMLName.Local == name {
			return c
		}
	}
	return element{}
}

func (e element) value(name string) string { return strings.TrimSpace(e.child(name).Text) }

// eachRecord visits the records of one document, each with the comments before it.
func eachRecord(d *xml.Decoder, visit func(e element, comment string)) error {
	inRoot := false
	var comment strings.Builder
	for {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.Comment:
			comment.Write(t)
			comment.WriteByte(' ')
		case xml.EndElement:
			return nil
		case xml.StartElement:
			if inRoot {
				var e element
				if err := d.DecodeElement(&e, &t); err != nil {
					return err
				}
				visit(e, comment.String())
			} else if t.Name.Local != xmlRoot {
				return fmt.Errorf("its root is <%s>, not <%s>", t.Name.Local, xmlRoot)
			}
			inRoot = true
			comment.Reset()
		}
	}
}

// comments returns those within e, at any depth.
func (e element) comments() string {
	all := []string{e.Comment}
	for _, c := range e.Children {
		all = append(all, c.comments())
	}
	return strings.Join(all, " ")
}
