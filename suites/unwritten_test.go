package suites

import (
	"strings"
	"testing"
)

func TestTheReportsThatArgumentsAskForAreKnown(t *testing.T) {
	for _, c := range []struct{ kind, args, want string }{
		{"gtest", "--gtest_output=xml:a.xml --gtest_output=json:/b.json", "/b.json"},
		{"gtest", "--gtest_output=json:out/", "/dir/out/unit.json"},
		{"gtest", "--gtest_output=xml", "/dir/test_detail.xml"},
		{"gtest", "--gtest_filter=A.*", ""},
		{"catch2", "-r junit -o a.xml", "/dir/a.xml"},
		{"catch2", "--out=a.xml --reporter JUnit::out=b.xml::colour-mode=none [tag]", "/dir/a.xml /dir/b.xml"},
		{"doctest", "-r=junit --dt-out=a.xml", "/dir/a.xml"},
		{"boost", "--logger=JUNIT,all,a.xml:HRF,error --report_sink=b.xml -- --log_sink=own", "/dir/a.xml /dir/b.xml"},
	} {
		s := Suite{Kind: c.kind, Paths: []string{"/bin/unit"}, Args: strings.Fields(c.args), Dir: "/dir"}
		wantEqual(t, c.kind+" "+c.args, strings.Join(Unwritten(s, Listing{}), " "), c.want)
	}
}
