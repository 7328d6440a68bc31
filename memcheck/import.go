package memcheck

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/check/symbol"
	"github.com/cordon-ci/cordon/internal/yamlfile"
)

// maxImport is some thousand records, unedited.
const maxImport = 16 << 20

// Import converts a suppressions file in NVIDIA's XML, with its comments as
// reasons. No rule matches more than its record did: a record that can't be
// said exactly is left out, and named in skipped and in a comment. XML that is
// malformed or over 16 MiB is an error, and then nothing is written.
func Import(w io.Writer, nvidiaXML io.Reader) (skipped []string, err error) {
	data, err := io.ReadAll(io.LimitReader(utf8Reader(nvidiaXML), maxImport+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxImport {
		return nil, fmt.Errorf("the XML is larger than the limit of %d MiB", maxImport>>20)
	}
	d := xml.NewDecoder(bytes.NewReader(data))
	d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var converted []*rules.Rule
	byID, n := map[string]*rules.Rule{}, 0
	err = eachRecord(d, func(e element, comment string) {
		n++
		r, err := importRule(e, comment)
		if err != nil {
			line, _ := d.InputPos()
			skipped = append(skipped, fmt.Sprintf("record %d (%s, ending on line %d) is left out: %v", n, e.value("kind"), line, err))
			return
		}
		r.ID = rules.UnusedID(rules.Slug(r.Kind.Items[0], r.Digest()[:6]), byID)
		byID[r.ID] = r
		converted = append(converted, r)
	})
	if errors.Is(err, io.EOF) {
		err = errors.New("it has no <" + xmlRoot + ">")
	}
	if err != nil {
		return nil, fmt.Errorf("not a compute-sanitizer suppressions file: %w", err)
	}
	return skipped, rules.Write(w, converted, skipped)
}

// importable lists the kinds of record that NVIDIA's suppressions apply to,
// with the descriptions of them whose whole meaning a rule can hold.
var importable = map[string]struct {
	kind string
	text *regexp.Regexp
}{
	"Api":               {kindAPIError, regexp.MustCompile(`^Program hit (?P<error>\w+) \\?\(error \d+\\?\)(?: due to "[^"]*")? on CUDA API call to (?P<api>\w+)\\?\.$`)},
	"Initcheck":         {kindUninitializedRead, regexp.MustCompile(`^Uninitialized __(?P<space>[a-z]+)__ memory read of size (?:(?P<size>\d+)|\.[*+]) bytes$`)},
	"InitcheckApiError": {kindUninitializedCopy, regexp.MustCompile(`^Host API uninitialized memory access$`)},
	"Analysis":          {kindRace, regexp.MustCompile(`^Race condition$`)},
}

// importer builds one rule, and keeps the first reason why it can't.
type importer struct {
	rules.Rule
	err error
}

func (im *importer) fail(format string, args ...any) {
	im.err = cmp.Or(im.err, fmt.Errorf(format, args...))
}

// only refuses e if it has any other children than these, or has one twice.
func (im *importer) only(e element, names ...string) {
	seen := map[string]bool{}
	for _, c := range e.Children {
		name := c.XMLName.Local
		if !slices.Contains(names, name) || seen[name] && name != "frame" && name != "destination" {
			im.fail("no rule can match <%s> in <%s>; delete it if the record should hold without it", name, e.XMLName.Local)
		}
		seen[name] = true
	}
}

func importRule(e element, comment string) (*rules.Rule, error) {
	known, ok := importable[e.value("kind")]
	if !ok {
		return nil, errors.New("the sanitizer itself suppresses only Api, Initcheck, InitcheckApiError and Analysis records")
	}
	im := &importer{}
	im.Reason = cmp.Or(strings.Join(strings.Fields(comment+e.comments()), " "), rules.Placeholder)
	set(&im.Kind, known.kind)
	im.only(e, "kind", "level", "what", "where", "deviceStack", "hostStack")
	if level := strings.ToLower(e.value("level")); level != "error" || known.kind == kindRace {
		set(&im.Level, level)
	}
	im.what(e.child("what"), known.text)
	im.DeviceStack.Items = im.stack(e.child("deviceStack"))
	if where := e.child("where"); len(where.Children) > 0 || im.DeviceStack.Items != nil {
		im.only(where, "func", "path", "module")
		im.DeviceStack.Items = slices.Insert(im.DeviceStack.Items, 0, importStep(where))
	}
	im.Backtrace.Items = im.stack(e.child("hostStack"))
	if im.err != nil {
		return nil, im.err
	}
	if err := im.Validate(check.Table{Checker()}); err != nil {
		return nil, errors.Unwrap(err) // less the position, which it has none of
	}
	return &im.Rule, nil
}

func (im *importer) what(what element, text *regexp.Regexp) {
	fields := map[string]*yamlfile.Value{"api": &im.API, "error": &im.Error, "space": &im.Space, "size": &im.Size}
	narrow := func(name, value string) {
		if v := fields[name]; v != nil && v.Items == nil {
			set(v, value)
		} else if v != nil && value != "" && v.Items[0] != value {
			im.fail("it gives the %s as both %q and %q; delete one", name, v.Items[0], value)
		}
	}
	im.only(what, "text", "size", "accessSize", "api", "error", "message", "result", "source", "destination")
	if s := what.value("text"); s != "" && s != ".*" {
		m := text.FindStringSubmatch(s)
		if m == nil {
			im.fail("no rule can match the <text> %q; delete it if the record should hold without it", s)
		}
		for i, value := range m {
			narrow(text.SubexpNames()[i], value)
		}
	}
	for _, name := range []string{"size", "accessSize"} {
		if size := what.value(name); size != "" && number(size) <= 0 {
			im.fail("<%s> is not a number of bytes", name)
		}
		narrow("size", what.value(name))
	}
	narrow("api", importPattern(what.value("api")))
	narrow("error", importPattern(what.value("error")))
	// An error's name implies its number and its message.
	if named := im.Error.Items != nil && symbol.IsIdentifier(im.Error.Items[0]); !named && what.value("result")+what.value("message") != "" {
		im.fail("no rule can match <result> or <message>; name the error in <error>")
	}
	im.race(what)
}

func (im *importer) race(what element) {
	side := func(e element) string {
		im.only(e, "direction", "where")
		im.only(e.child("where"), "func", "path", "module")
		step := importStep(e.child("where"))
		if direction := e.value("direction"); direction != "" {
			return strings.TrimSuffix("access="+importPattern(strings.ToLower(direction))+" "+step, " *")
		}
		return step
	}
	for _, e := range what.Children {
		if e.XMLName.Local == "destination" {
			set(&im.Race, side(e))
		}
	}
	if source := what.child("source"); im.Race.Items != nil {
		im.Race.Items = slices.Insert(im.Race.Items, 0, side(source))
	} else if len(source.Children) > 0 {
		im.Race.Items = []string{side(source), rules.Ellipsis}
	}
}

// stack passes over a frame's line and address, as the sanitizer does.
func (im *importer) stack(stack element) []string {
	im.only(stack, "saveLocation", "frame")
	var steps []string
	for _, frame := range stack.Children {
		if frame.XMLName.Local == "frame" {
			im.only(frame, "func", "path", "module", "line", "pc")
			steps = append(steps, importStep(frame))
		}
	}
	return steps
}

func importStep(frame element) string {
	var terms []string
	for _, part := range [][2]string{{"func", "func"}, {"path", "file"}, {"module", "module"}} {
		if expr := frame.value(part[0]); expr != "" {
			terms = append(terms, part[1]+"="+rules.RegexpPrefix+expr)
		}
	}
	return cmp.Or(strings.Join(terms, " "), "*")
}

func importPattern(expr string) string {
	if expr == "" || symbol.IsIdentifier(expr) {
		return expr
	}
	return rules.RegexpPrefix + expr
}

// set adds an item to a rule's key, unless it is empty.
func set(v *yamlfile.Value, item string) {
	if item != "" {
		v.Items = append(v.Items, item)
	}
}
