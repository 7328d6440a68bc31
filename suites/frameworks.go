package suites

import (
	"github.com/cordon-ci/cordon/suites/internal/boost"
	"github.com/cordon-ci/cordon/suites/internal/catch2"
	"github.com/cordon-ci/cordon/suites/internal/command"
	"github.com/cordon-ci/cordon/suites/internal/ctest"
	"github.com/cordon-ci/cordon/suites/internal/custom"
	"github.com/cordon-ci/cordon/suites/internal/doctest"
	"github.com/cordon-ci/cordon/suites/internal/framework"
	"github.com/cordon-ci/cordon/suites/internal/gtest"
	"github.com/cordon-ci/cordon/suites/internal/lit"
	"github.com/cordon-ci/cordon/suites/internal/pytest"
	"github.com/cordon-ci/cordon/suites/internal/unittest"
)

// Command is the kind of a suite that is one command, with no framework.
const Command = "command"

// Custom is the kind of a suite that has commands of its own to list its cases and to run one.
const Custom = "custom"

// libraries are the frameworks that are linked into test programs. A program
// belongs to the first whose fingerprint it has, so gtest is last: the users of
// another may link it for gMock's sake.
var libraries = []*framework.Framework{
	catch2.Framework,
	doctest.Framework,
	boost.Framework,
	gtest.Framework,
}

// frameworks is the table of every kind of suite. A path belongs to the first
// that recognizes it, so ctest and lit come before pytest, which takes any folder.
var frameworks = append([]*framework.Framework{
	ctest.Framework(libraries),
	lit.Framework,
	pytest.Framework,
	unittest.Framework,
	command.Framework,
	custom.Framework,
}, libraries...)
