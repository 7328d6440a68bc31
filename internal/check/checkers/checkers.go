// Package checkers holds the table of cordon's checkers. It is the one place
// outside a checker's own folder that names it.
package checkers

import (
	"github.com/cordon-ci/cordon/internal/check"
	"github.com/cordon-ci/cordon/internal/check/guard"
	"github.com/cordon-ci/cordon/internal/check/host"
	"github.com/cordon-ci/cordon/internal/check/streams"
	"github.com/cordon-ci/cordon/internal/kernel"
	"github.com/cordon-ci/cordon/memcheck"
)

// All lists the checkers. A command passes through their watches in this order,
// so a checker that wraps it in another program comes after those that can share a process with it.
var All = check.Table{
	host.Checker(),
	guard.Checker(),
	kernel.Checker(guard.Checker()),
	memcheck.Checker(),
	streams.Checker(),
}
