package config

import "testing"

func FuzzValuesStayInRange(f *testing.F) {
	for _, seed := range []string{"90", "1h 30m", "1e3", "NaN", "30%", "8GiB", "0.5 M", "whole", "2/3", "0x10"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var (
			d      Duration
			factor Factor
			r      GPURequest
			s      Shard
		)
		if d.UnmarshalText([]byte(text)) == nil && d.Duration < 0 {
			t.Errorf("a time of %s", d)
		}
		if factor.UnmarshalText([]byte(text)) == nil && !(factor > 0) {
			t.Errorf("a factor of %v", factor)
		}
		if r.UnmarshalText([]byte(text)) == nil && (r.None == (r.Count > 0) || r.Share < 0 || r.Share > 1 || r.Memory < 0) {
			t.Errorf("a request for %+v", r)
		}
		if s.UnmarshalText([]byte(text)) == nil && !s.auto && (s.Index < 1 || s.Index > s.Count) {
			t.Errorf("shard %+v", s)
		}
	})
}
