package memcheck

import (
	"os"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/rules"
)

func imported(t *testing.T, xml string) (*rules.Set, []string) {
	t.Helper()
	var out strings.Builder
	skipped, err := Import(&out, strings.NewReader(xml))
	if err != nil {
		t.Fatal(err)
	}
	return load(t, out.String()), skipped
}

func document(kind, inside string) string {
	return "<ComputeSanitizerOutput><!-- it is\n harmless --><record><kind>" + kind + "</kind>" + inside + "</record></ComputeSanitizerOutput>"
}

func TestImportCCCL(t *testing.T) {
	xml, err := os.ReadFile("../../shared/public/cccl-suppressions.xml")
	if err != nil {
		t.Skipf("CCCL's suppressions are not beside this checkout: %v", err)
	}
	rules, skipped := imported(t, string(xml))
	if len(rules.List()) != 15 || len(skipped) > 0 || len(rules.Lint()) > 0 {
		t.Fatalf("%d rules; skipped %q; lint %q", len(rules.List()), skipped, rules.Lint())
	}
	log := readFile(t, "testdata/shapes/cuda-12.txt")
	if got := [2]int{left(t, rules, log), left(t, rules, strings.ReplaceAll(log, "thrust::equal", "thrust::copy"))}; got != [2]int{2, 3} {
		t.Errorf("left open %v; want only the copy in thrust::equal hidden", got)
	}
}

func TestImportMatchesAsTheRecordDid(t *testing.T) {
	const long = "initcheck-uninit.xml"
	host := func(frames ...string) string {
		return "<hostStack><frame>" + strings.Join(frames, "</frame><frame>") + "</frame></hostStack>"
	}
	side := func(name, direction string) string {
		return "<" + name + "><direction>" + direction + "</direction><where><func>race</func></where></" + name + ">"
	}
	race := side("source", "Write") + side("destination", "Read")
	for _, c := range []struct{ log, kind, hides, spares string }{
		{long, "Initcheck", "<where><func>c.*y</func></where>", "<where><func>cop</func></where>"},
		{long, "Initcheck", "<where><path>.*/faults.cu</path></where>", "<where><path>faults.cu</path></where>"},
		{long, "Initcheck", "<what><size>4</size></what>", "<what><text>Uninitialized __shared__ memory read of size 4 bytes</text></what>"},
		{long, "Initcheck", host("<module>.*libcuda.so.*</module>", "", "<func>cudaLaunchKernel</func>"), host("<func>main</func>")},
		{long, "Initcheck", host("<func>cuLaunch.*</func><module>.*cuda.*</module>"), host("<func>cuLaunch.*</func><module>.*faults</module>")},
		{"racecheck-race.txt", "Analysis", "<level>Error</level><what>" + race + "</what>", "<level>Warning</level><what>" + race + "</what>"},
		{"racecheck-race.txt", "Analysis", "<what>" + side("source", "Write") + "</what>", "<what>" + race + side("destination", "Read") + "</what>"},
		{"memcheck-api.txt", "Api", "<what><api>cudaSet.*</api></what>", "<what><api>cudaSet.*</api><error>cudaErrorUnknown</error></what>"},
	} {
		for want, inside := range []string{c.hides, c.spares} {
			rules, skipped := imported(t, document(c.kind, inside))
			if got := left(t, rules, capture(t, c.log)); got != want || len(skipped) > 0 || rules.List()[0].Reason != "it is harmless" {
				t.Errorf("%s: leaves %d, want %d; skipped %q; %+v", inside, got, want, skipped, rules.List())
			}
		}
	}
}

func TestImportUneditedReport(t *testing.T) {
	xml := capture(t, "memcheck-api.xml")
	if rules, skipped := imported(t, xml); left(t, rules, xml) != 0 || len(skipped) > 0 {
		t.Errorf("skipped %q; rules %+v", skipped, rules.List())
	}
}

func TestImportNamesWhatItLeavesOut(t *testing.T) {
	for xml, want := range map[string]string{
		document("Precise", ""): "suppresses only",
		document("Initcheck", "<where><func>f</func><line>3</line></where>"):      "<line> in <where>",
		document("Initcheck", "<what><address>0x10</address></what>"):             "<address>",
		document("Initcheck", "<what><text>.*size [24].*</text></what>"):          "<text>",
		document("Initcheck", "<where><func>(?!a)b</func></where>"):               "regexp",
		document("Api", "<what><result>2</result></what>"):                        "<result>",
		document("Api", "<what><api>a</api></what><what><api>other</api></what>"): "<what> in <record>",
	} {
		rules, skipped := imported(t, xml)
		if len(rules.List()) > 0 || len(skipped) != 1 || !strings.Contains(skipped[0], want) || !strings.HasPrefix(skipped[0], "record 1") {
			t.Errorf("%s: skipped %q, want %q", xml, skipped, want)
		}
	}
	for _, xml := range []string{"", "suppressions: []", "<testsuite/>", "<ComputeSanitizerOutput><record>"} {
		if _, err := Import(&strings.Builder{}, strings.NewReader(xml)); err == nil {
			t.Errorf("%q was taken for a suppressions file", xml)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(capture(f, "memcheck-api.xml"))
	f.Add(capture(f, "racecheck-race.xml"))
	f.Add(document("Initcheck", "<what><size>2</size></what><deviceStack><frame><func>f.*</func></frame></deviceStack>"))
	f.Fuzz(func(t *testing.T, xml string) {
		var out strings.Builder
		if _, err := Import(&out, strings.NewReader(xml)); err == nil {
			load(t, out.String())
		}
	})
}

func TestImportOfAConstMethod(t *testing.T) {
	for _, c := range []struct {
		recorded, printed string
		open              int
	}{
		{"demo::Table::get const", "demo::Table::get(int) const", 0},
		{".*::operator\\(\\) const", "demo::run()::{lambda()#1}::operator()() const", 0},
		{"demo::Table::get const", "demo::Table::get_all(int) const", 1},
	} {
		rules, _ := imported(t, document("Initcheck", "<hostStack><frame><func>"+c.recorded+"</func></frame></hostStack>"))
		if got := left(t, rules, strings.ReplaceAll(capture(t, "initcheck-uninit.txt"), "main in", c.printed+" in")); got != c.open {
			t.Errorf("a record of %q leaves %d open in %q", c.recorded, got, c.printed)
		}
	}
}
