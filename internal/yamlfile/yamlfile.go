// Package yamlfile reads the YAML files that users write, strictly: each
// mistake is reported with its file, line and key.
package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/cordon-ci/cordon/internal/filter"
)

// The limits are some hundred times what a large project's files need.
const (
	maxBytes  = 4 << 20
	maxValues = 1_000_000 // with aliases expanded
	maxDepth  = 32
	// valueBytes of text count as one more value, since aliases repeat text too.
	valueBytes = 64
)

// Pos is a place in a file. Load fills in a struct's field of this type with
// where the struct began.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that begins with p.
func (p Pos) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Unknown returns the error for a word that is none of the valid ones.
func Unknown(what, word string, valid []string) error {
	const listed = 12 // as many as fit on a line
	switch meant := filter.Meant(word, valid); {
	case meant != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, meant)
	case len(valid) == 0 || len(valid) > listed:
		return fmt.Errorf("unknown %s %q", what, word)
	}
	return fmt.Errorf("unknown %s %q; expected one of: %s", what, word, strings.Join(valid, ", "))
}

// Value is a scalar or a list of them, as text, with where it stood.
type Value struct {
	Pos   Pos
	Items []string
}

// Words is a list of arguments, which may also be written on one line with
// spaces between them.
type Words []string

// Load reads the file into the struct that into points to. Keys are the
// fields' yaml tags. A scalar serves for a list of one, and a type may parse
// its own scalars as an encoding.TextUnmarshaler. An empty file changes nothing.
// A key with no value leaves the zero value, except that a pointer, which tells
// zero from absent, must be given one. A struct with a pointer tagged ",scalar"
// may be written as a single value, which goes there, even if it is empty.
func Load(path string, into any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return err
	}
	if len(data) > maxBytes {
		return fmt.Errorf("%s: larger than the limit of %d MiB", path, maxBytes>>20)
	}
	return Decode(path, data, into)
}

// Decode is [Load] for a file's bytes. Errors call it by this name.
func Decode(name string, data []byte, into any) error {
	root, err := parse(name, data)
	if err != nil || root == nil {
		return err
	}
	d := decoder{file: name}
	return d.decode(root, reflect.ValueOf(into).Elem(), "the file", 0)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

type decoder struct {
	file   string
	values int
}

func (d *decoder) pos(n *yaml.Node) Pos { return Pos{d.file, n.Line} }

// decode stores n, the value of key, in v.
func (d *decoder) decode(n *yaml.Node, v reflect.Value, key string, depth int) error {
	if err := d.spend(n, depth); err != nil {
		return err
	}
	if n.Kind == yaml.AliasNode {
		return d.decode(n.Alias, v, key, depth+1)
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return d.pos(n).Errorf("%s: YAML takes %s for a tag; put the value in quotes", key, n.Tag)
	}
	switch p := v.Addr().Interface().(type) {
	case *Value:
		p.Pos = d.pos(n)
		return d.decode(n, reflect.ValueOf(&p.Items).Elem(), key, depth)
	case *Words:
		if n.Kind == yaml.ScalarNode {
			return d.scalar(n, key, func(s string) error {
				if *p = strings.Fields(s); strings.ContainsAny(s, `"'\`) {
					return errors.New("no shell reads this line; to quote an argument, write a list")
				}
				return nil
			})
		}
	case encoding.TextUnmarshaler:
		return d.scalar(n, key, func(s string) error { return p.UnmarshalText([]byte(s)) })
	}
	switch v.Kind() {
	case reflect.Pointer:
		if isNull(n) {
			return d.pos(n).Errorf("%s: it has no value; fill it in or remove it", key)
		}
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(n, v.Elem(), key, depth)
	case reflect.Struct:
		if field, ok := scalarField(v); ok && n.Kind != yaml.MappingNode {
			field.Set(reflect.New(field.Type().Elem()))
			d.locate(n, v)
			return d.decode(n, field.Elem(), key, depth)
		}
		return d.fields(n, v, key, depth)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		return d.pairs(n, key, depth, func(k, value *yaml.Node) error {
			elem := reflect.New(v.Type().Elem()).Elem()
			err := d.decode(value, elem, k.Value, depth+1)
			v.SetMapIndex(reflect.ValueOf(k.Value), elem)
			return err
		})
	case reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode && !isNull(n) {
			items = []*yaml.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if isNull(item) {
				return d.pos(item).Errorf("%s: an item is empty or null; remove it, or put it in quotes", key)
			}
			if err := d.decode(item, v.Index(i), key, depth+1); err != nil {
				return err
			}
		}
		return nil
	case reflect.String:
		if isNull(n) && n.Value == "~" {
			return d.pos(n).Errorf(`%s: YAML takes a bare ~ for no value; write "~", or remove the key`, key)
		}
	}
	return d.scalar(n, key, func(s string) error { return set(v, s) })
}

func (d *decoder) spend(n *yaml.Node, depth int) error {
	if d.values += 1 + len(n.Value)/valueBytes; d.values > maxValues || depth > maxDepth {
		return d.pos(n).Errorf("over the limit of %d values or %d levels, with aliases expanded", maxValues, maxDepth)
	}
	return nil
}

func (d *decoder) scalar(n *yaml.Node, key string, store func(string) error) error {
	if n.Kind != yaml.ScalarNode {
		return d.pos(n).Errorf("%s: expected a single value (quote it if it holds brackets or a colon)", key)
	}
	if isNull(n) {
		return nil
	}
	if err := store(n.Value); err != nil {
		return d.pos(n).Errorf("%s: %w", key, err)
	}
	return nil
}

func set(v reflect.Value, s string) error {
	switch v.Kind() {
	case reflect.Bool:
		b, err := ParseBool(s)
		v.SetBool(b)
		return err
	case reflect.Int:
		i, err := strconv.Atoi(s)
		if err != nil || i < 0 {
			return fmt.Errorf("%q is not a whole number from 0 up", s)
		}
		v.SetInt(int64(i))
	default:
		v.SetString(s)
	}
	return nil
}

// ParseBool reads a truth value in any of the ways that people write one.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", s)
}

// scalarField returns the field of a struct that takes a single value, if it has one.
func scalarField(v reflect.Value) (reflect.Value, bool) {
	for f, field := range v.Fields() {
		if f.Tag.Get("yaml") == ",scalar" {
			return field, true
		}
	}
	return reflect.Value{}, false
}

// locate tells a struct where it begins.
func (d *decoder) locate(n *yaml.Node, v reflect.Value) {
	for _, f := range reflect.VisibleFields(v.Type()) {
		if f.Type == reflect.TypeFor[Pos]() {
			v.FieldByIndex(f.Index).Set(reflect.ValueOf(d.pos(n)))
		}
	}
}

func (d *decoder) fields(n *yaml.Node, v reflect.Value, key string, depth int) error {
	d.locate(n, v)
	var names []string
	byName := map[string]reflect.Value{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names = append(names, name)
			byName[name] = v.FieldByIndex(f.Index)
		}
	}
	return d.pairs(n, key, depth, func(k, value *yaml.Node) error {
		field, ok := byName[k.Value]
		if !ok {
			return d.pos(k).Errorf("%w", Unknown("key", k.Value, names))
		}
		return d.decode(value, field, k.Value, depth+1)
	})
}

// pairs visits a mapping's entries, those that "<<" merges in first so that
// its own replace them.
func (d *decoder) pairs(n *yaml.Node, key string, depth int, visit func(k, value *yaml.Node) error) error {
	if err := d.spend(n, depth); err != nil {
		return err
	}
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.AliasNode:
		return d.pairs(n.Alias, key, depth+1, visit)
	case n.Kind != yaml.MappingNode:
		return d.pos(n).Errorf(`%s: expected "key: value" lines, %s`, key, instead(n))
	}
	var own [][]*yaml.Node
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag != "!!merge" {
			own = append(own, pair)
			continue
		}
		merged := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			merged = pair[1].Content
		}
		for _, m := range slices.Backward(merged) {
			if err := d.pairs(m, key, depth+1, visit); err != nil {
				return err
			}
		}
	}
	seen := map[string]int{}
	for _, pair := range own {
		k := pair[0]
		if k.Kind != yaml.ScalarNode {
			return d.pos(k).Errorf("%s: a key must be plain text; put it in quotes", key)
		}
		if line, twice := seen[k.Value]; twice {
			return d.pos(k).Errorf("key %q is also on line %d", k.Value, line)
		}
		seen[k.Value] = k.Line
		if err := visit(k, pair[1]); err != nil {
			return err
		}
	}
	return nil
}
