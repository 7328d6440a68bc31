package journal

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordon-ci/cordon/internal/result"
)

// Whatever follows the plan, each test is in the report once, and a green one has no failure.
func FuzzEvents(f *testing.F) {
	f.Add(`{"id":"a","result":{"status":"passed"}}` + "\n" + `{"id":"b","result":{"status":"passed"}}` + "\n" + `{"ended":1}` + "\n")
	f.Add(`{"id":"a","started":true}` + "\n" + `{"id":"a","attempt":{"purpose":"first","status":"failed","batch":true,"xids":[31]}}` + "\n" + `{"resumed":{}}` + "\n")
	f.Add(`{"id":"b","attempt":{"purpose":"diagnose","status":"crashed","findings":[{"fatal":true}]}}` + "\n" + `{"sighting":{"fault":true,"suspects":["a"]}}` + "\n")
	f.Add(`{"test":{"id":"c"}}` + "\n" + `{"problem":{"code":3}}` + "\n" + `{"id":"a","res`)
	f.Chdir(f.TempDir())
	f.Fuzz(func(t *testing.T, events string) {
		plan := write(t, "run", Header{}, ab)
		must(t, os.WriteFile(filepath.Join("run", fileName), append(plan, events...), 0o600))
		run, err := Load("run")
		must(t, err)
		var ids []string
		for _, r := range run.Tests {
			ids = append(ids, r.ID)
			if !slices.Contains(result.Statuses, r.Status) || run.ExitCode == result.ExitOK && (r.Status.Red() || r.Status == result.NotRun) {
				t.Errorf("%s is %q in a run that exits %d", r.ID, r.Status, run.ExitCode)
			}
		}
		if !slices.Equal(ids, ab) {
			t.Errorf("the report has %q", ids)
		}
	})
}
