package pytest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cordon-ci/cordon/internal/clip"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// Finish does for all the processes together what plugins do at the end of a session.
func (p *tree) Finish(exec framework.Exec) (total framework.Total, err error) {
	if p.coverage {
		err = p.addUpCoverage(exec, &total)
	}
	// Only tests that were left out might use the rest, or know them by names of their own.
	if p.snapshots && !p.Narrowed {
		err = errors.Join(err, p.findUnusedSnapshots(exec, &total))
	}
	return total, err
}

// addUpCoverage has pytest-cov report what all the processes measured.
func (p *tree) addUpCoverage(exec framework.Exec, total *framework.Total) error {
	records, ended, err := p.ask(exec, request{Mode: "coverage", Sharded: p.Sharded})
	if len(records) == 0 {
		return fmt.Errorf("combine coverage: %w\n%s", cmp.Or(err, errors.New(ended.Exit.String())), ended.Output)
	}
	total.Report, total.Coverage = strings.TrimSpace(ended.Output), records[0].Measured
	if records[0].Status != result.Passed {
		total.Failures = append(total.Failures, total.Report[strings.LastIndexByte(total.Report, '\n')+1:])
	}
	return err
}

func (p *tree) findUnusedSnapshots(exec framework.Exec, total *framework.Total) error {
	const named = 10
	records, ended, err := p.ask(exec, request{Mode: "snapshots"})
	if len(records) == 0 || records[len(records)-1].Event != "checked" {
		return fmt.Errorf("look for unused snapshots: %w\n%s", cmp.Or(err, errors.New(ended.Exit.String())), ended.Output)
	}
	var unused []string
	for _, r := range records[:len(records)-1] {
		unused = append(unused, strings.TrimSuffix(r.Path+"::"+r.Name, "::"))
	}
	if len(unused) > 0 {
		total.Failures = append(total.Failures, "no test uses the snapshots "+clip.List(unused, named)+
			"; remove them with `pytest --snapshot-update`, or pass --snapshot-warn-unused after --")
	}
	return err
}
