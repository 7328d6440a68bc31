package gpu

import (
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

func cards() (all []Device) {
	for i, uuid := range []string{"GPU-aa", "GPU-ab", "GPU-c"} {
		all = append(all, Device{GPU: result.GPU{UUID: uuid, Name: "H100"}, index: i})
	}
	return all
}

func uuidsOf(devices []Device) string {
	var uuids []string
	for _, d := range devices {
		uuids = append(uuids, d.UUID)
	}
	return strings.Join(uuids, " ")
}

func TestVisible(t *testing.T) {
	for mask, want := range map[string]string{
		"":             "",
		"-1":           "",
		"NoDevFiles":   "",
		"2, 0":         "GPU-c GPU-aa",
		"1,7,0":        "GPU-ab",
		"GPU-c,GPU-ab": "GPU-c GPU-ab",
		"GPU-a":        "", // the start of two
	} {
		if got := uuidsOf(visible(cards(), mask, "")); got != want {
			t.Errorf("%q leaves %q, want %q", mask, got, want)
		}
	}
}

func TestChoose(t *testing.T) {
	for _, c := range []struct{ mask, list, want, err string }{
		{mask: "2,1", list: "", want: "GPU-c GPU-ab"},
		{mask: "2,1", list: "none"},
		{mask: "2,1", list: "0", want: "GPU-c"},
		{mask: "2,1", list: "GPU-a 1 0", want: "GPU-ab GPU-c"},
		{mask: "2,1", list: "2", err: "no such GPU among the 2 visible"},
		{mask: "2,1", list: "GPU-aa", err: "no such GPU"},
		{mask: "", list: "0", err: "there is no GPU: masked"},
	} {
		m := Machine{Devices: visible(cards(), c.mask, ""), Absent: "masked"}
		switch err := m.Choose(strings.Fields(c.list)); {
		case (err == nil) != (c.err == ""), err != nil && !strings.Contains(err.Error(), c.err):
			t.Errorf("%q of %q: got %v, want %q", c.list, c.mask, err, c.err)
		case err == nil && uuidsOf(m.Devices) != c.want:
			t.Errorf("%q of %q: got %q, want %q", c.list, c.mask, uuidsOf(m.Devices), c.want)
		}
	}
}
