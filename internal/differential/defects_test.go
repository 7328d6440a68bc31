package differential

import "fmt"

// wild is a write far from any allocation, which faults with or without the guard.
const wild = "write=0x4000000000000000"

var (
	badSetup    = hooks{setup: "fail"}
	badTeardown = hooks{teardown: "fail"}
	leakCheck   = hooks{teardown: "if=LEAK fail"}
)

var noDefect = defect{name: "none", fits: always, plant: func(*trial) {}}

var defects = []defect{
	{name: "a failed assertion", fits: always, plant: tests("fail")},
	{name: "a failure with alarming words", fits: always, plant: tests("alarm fail")},
	{name: "a crash", fits: always, plant: tests("crash")},
	{name: "exit(0) in a test", fits: always, plant: tests("exit-0"), unrecorded: true},
	{name: "tests that can't be listed", fits: always, plant: func(tr *trial) { tr.start = pick(tr, "fail", "crash") }},
	{name: "a failed subtest", fits: inPytest, plant: like(test{body: "fail", inSubtest: true})},
	{name: "a strict xfail that passes", fits: inPytest, plant: like(test{marker: "xfail(strict=True)"})},
	{name: "a failed doctest", fits: inPytest, plant: foundBySetting("addopts = --doctest-modules", "ops.py", "def op(): '>>> %s'")},
	{name: "a failure in a file with an unusual name", fits: inPytest, plant: foundBySetting("python_files = test_* check_*", "check_ops.py", "def test_op(): %s")},

	{name: "a test's set-up fails", fits: always, plant: like(test{hooks: badSetup})},
	{name: "a test's teardown fails", fits: always, plant: like(test{hooks: badTeardown})},
	{name: "a skipped test's teardown fails", fits: always, plant: like(test{body: "skip", hooks: badTeardown})},
	{name: "a class's set-up fails", fits: inPytest, plant: around(class, badSetup)},
	{name: "a class's teardown fails", fits: inPytest, plant: around(class, badTeardown)},
	{name: "a module's or suite's set-up fails", fits: always, plant: around(module, badSetup)},
	{name: "a module's or suite's teardown fails", fits: always, plant: around(module, badTeardown)},
	{name: "the global set-up fails", fits: always, plant: around(session, badSetup)},
	{name: "the global teardown fails", fits: always, plant: around(session, badTeardown)},
	{name: "the global teardown crashes", fits: always, plant: around(session, hooks{teardown: "crash"})},
	{name: "an exit code after all tests passed", fits: always, plant: around(session, hooks{setup: "at-exit fail"})},
	{name: "a hook sets the exit code", fits: inPytest, plant: func(tr *trial) {
		tr.conftest += "def pytest_sessionfinish(session):\n    session.exitstatus = int(not session.config.option.collectonly)\n"
	}},

	{name: "a leak that the class's teardown finds", fits: inPytest, plant: around(class, leakCheck, "set=LEAK"), atEnd: true},
	{name: "a leak that the module's or suite's teardown finds", fits: always, plant: around(module, leakCheck, "set=LEAK"), atEnd: true},
	{name: "a leak that the global teardown finds", fits: always, plant: around(session, leakCheck, "set=LEAK"), atEnd: true},
	{name: "a leak that sets the exit code", fits: always, plant: tests("at-exit fail"), atEnd: true},
	{name: "a leak that crashes at exit", fits: always, plant: tests("at-exit crash"), atEnd: true},

	{name: "a test that an earlier one breaks", fits: pollutable, plant: tests("set=DIRTY", "if=DIRTY fail"), pollution: true},
	{name: "a failing test that skips without an earlier one", fits: wholeFiles, plant: tests("set=READY", "unless=READY skip fail")},
	{name: "an entry that needs another's process", fits: aloneByCase, plant: tests("set=READY", "unless=READY fail")},

	{name: "a failure on the first run", fits: always, plant: tests("on-runs=10 fail"), intermittent: true, retryClears: true},
	{name: "a crash on the first run", fits: always, plant: tests("on-runs=10 crash"), intermittent: true, retryClears: true},
	{name: "a failure on all runs but the second", fits: noRetries, plant: tests("on-runs=101 fail"), intermittent: true},
	{name: "a failure on all runs but the third", fits: noRetries, plant: tests("on-runs=1101 fail"), intermittent: true},
	{name: "a teardown that fails on the first run", fits: noRetries, plant: around(module, hooks{teardown: "on-runs=10 fail"}), intermittent: true, atEnd: true},

	{name: "a faulting kernel", fits: always, plant: tests(wild + " wait"), onGPU: true},
	{name: "a kernel that faults on the first run", fits: guarded, plant: tests("write=0 on-runs=10 " + wild + " wait"), onGPU: true, intermittent: true},
	{name: "a small overrun", fits: always, plant: tests("write=1024 wait"), onGPU: true, silent: true},
	{name: "an overrun that needs an earlier test", fits: wholeFiles, plant: tests("set=BIG", "write=0 if=BIG write=1024 wait"), onGPU: true, silent: true},

	{name: "a script that fails", fits: inCtest, plant: entry("bad", `sh -c "exit 1"`, "")},
	{name: "a missing program", fits: inCtest, plant: entry("bad", "./missing", "")},
	{name: "a missing file", fits: inCtest, plant: entry("bad", "true", "REQUIRED_FILES missing")},
	{name: "WILL_FAIL on a pass", fits: inCtest, plant: entry("bad", "./unit --gtest_filter=A.t01", "WILL_FAIL ON")},
	{name: "WILL_FAIL on a crash", fits: inCtest, plant: entry("bad", `sh -c "kill -ABRT $$"`, "WILL_FAIL ON")},
	{name: "no match for a passing expression", fits: inCtest, plant: entry("bad", "./unit --gtest_filter=A.t01", "PASS_REGULAR_EXPRESSION converged")},
	{name: "a test prints a failing expression", fits: inCtest, plant: both(tests("say=diverged"), property("FAIL_REGULAR_EXPRESSION diverged"))},
	{name: "a teardown prints a failing expression", fits: inCtest, plant: both(around(session, hooks{teardown: "say=diverged"}), property("FAIL_REGULAR_EXPRESSION diverged"))},
	{name: "a fixture's set-up fails", fits: inCtest, plant: both(entry("bad", "false", "FIXTURES_SETUP data"), property("FIXTURES_REQUIRED data"))},
	{name: "a fixture's clean-up fails", fits: inCtest, plant: both(entry("bad", "false", "FIXTURES_CLEANUP data"), property("FIXTURES_REQUIRED data"))},
	{name: "a case that a fixture makes fails", fits: inCtest, plant: madeCases("", "fail")},
	{name: "a case that a fixture makes crashes", fits: inCtest, plant: madeCases("crash", "")},
	{name: "a program that a fixture builds fails", fits: inCtest, plant: both(entry("build", "cp /bin/false built", "FIXTURES_SETUP built"), entry("bad", "./built", "FIXTURES_REQUIRED built"))},
	{name: "a server's client fails", fits: inCtest, plant: server("bad", "false")},
	{name: "an entry asks for too many GPUs", fits: inCtest, plant: asking("bad", "true", "2,gpus:4")},
	{name: "an entry asks for too many licences", fits: inCtest, plant: asking("bad", "true", "3,licences:1")},
	{name: "an entry asks for an unknown resource", fits: inCtest, plant: asking("bad", "true", "fpgas:1")},
	{name: "ranks that share a GPU fail", fits: inCtest, plant: asking("bad", "false", "3,gpus:1")},
	{name: "a preset's variable fails a test", fits: inCtest, plant: both(presetSets("STRICT"), tests("if=STRICT fail"))},
	{name: "a preset repeats a test that fails on the second run", fits: repeatable, plant: both(presetRepeats("until-fail"), tests("on-runs=010 fail")), intermittent: true},
	{name: "a preset retries a test that always fails", fits: repeatable, plant: both(presetRepeats("until-pass"), tests("fail"))},
}

// Oddities are harmless, and a project may have any number.
var oddities = []struct {
	name  string
	fits  condition
	plant func(*trial)
}{
	{"a skip", always, harmless("skip")},
	{"a skip in a test's set-up", always, func(tr *trial) { tr.add("fail").setup = "skip" }},
	{"alarming words", always, harmless("alarm")},
	{"a test that fails only under the guard", steadily(guarded), harmless("aligned")},
	{"an xfail that fails", inPytest, xfail("fail")},
	{"an xfail that passes", inPytest, xfail("")},
	{"a subtest", inPytest, func(tr *trial) { tr.add("").inSubtest = true }},

	{"a test that needs an earlier one", byFile, harmless("set=TABLE", "unless=TABLE fail")},
	{"a failing test that skips after an earlier one", byFile, harmless("set=DONE", "if=DONE skip fail")},
	{"entries that can't share a process", steadily(unfiledByCase), harmless("set=TAKEN", "if=TAKEN fail")},
	{"a teardown that needs the whole file", steadily(wholeFilesWithoutCtest), func(tr *trial) {
		g := pick(tr, tr.groups...)
		tr.insert(g, "set=COVERED")
		g.module.add(hooks{teardown: "unless=COVERED fail"})
	}},

	{"WILL_FAIL on a failure", inCtest, entry("negative", "false", "WILL_FAIL ON")},
	{"a passing expression despite the exit code", inCtest, entry("matches", `sh -c "echo converged; exit 1"`, "PASS_REGULAR_EXPRESSION converged")},
	{"an exit code that skips", inCtest, entry("skips", `sh -c "exit 77"`, "SKIP_RETURN_CODE 77")},
	{"a disabled entry", inCtest, entry("disabled", "false", "DISABLED ON")},
	{"a fixture", inCtestOnce, func(tr *trial) {
		entry("use", "test -d made", "FIXTURES_REQUIRED folder")(tr)
		entry("remove", "rmdir made", "FIXTURES_CLEANUP folder")(tr)
		entry("make", "mkdir made", "FIXTURES_SETUP folder")(tr)
	}},
	{"a fixture that makes cases", inCtest, madeCases("", "skip")},
	{"a server", inCtestOnce, server("db", "true")},
	{"entries that take turns at licences", inCtest, licensed},
	{"ranks that share a GPU", inCtest, asking("ranks", `sh -c "test $CTEST_RESOURCE_GROUP_COUNT = 4"`, "4,gpus:1")},
	{"a preset", inCtest, preset(nil)},
}

// tests plants tests with these bodies in one group. The last is the culprit.
func tests(bodies ...string) func(*trial) {
	return func(tr *trial) { tr.culprit = tr.add(bodies...) }
}

func harmless(bodies ...string) func(*trial) {
	return func(tr *trial) { tr.add(bodies...) }
}

// xfail plants a test with pytest's own marker. Another follows it, since pytest
// lets the marker of a file's last test excuse the teardown of the whole file.
func xfail(body string) func(*trial) {
	return func(tr *trial) {
		g := pick(tr, tr.groups...)
		tr.insert(g, body).marker = "xfail"
		g.tests = append(g.tests, tr.newTest(""))
	}
}

// like plants a copy of a test as the culprit.
func like(model test) func(*trial) {
	return func(tr *trial) {
		t := tr.add(model.body)
		t.hooks, t.marker, t.inSubtest = model.hooks, model.marker, model.inSubtest
		tr.culprit = t
	}
}

// A scope finds one of the hooks that run around a group's tests.
type scope func(*trial, *group) *hooks

func class(_ *trial, g *group) *hooks    { return &g.class }
func module(_ *trial, g *group) *hooks   { return &g.module }
func session(tr *trial, _ *group) *hooks { return &tr.session }

// around plants hooks, and any tests within their scope. The last of those is the culprit.
func around(s scope, h hooks, bodies ...string) func(*trial) {
	return func(tr *trial) {
		g := pick(tr, tr.groups...)
		s(tr, g).add(h)
		tr.culprit = tr.insert(g, bodies...)
	}
}

func entry(name, command, properties string) func(*trial) {
	return func(tr *trial) { tr.entries += addTest(name, command, properties) }
}

func addTest(name, command, properties string) string {
	line := fmt.Sprintf("add_test(%s %s)\n", name, command)
	if properties == "" {
		return line
	}
	return line + fmt.Sprintf("set_tests_properties(%s PROPERTIES %s)\n", name, properties)
}

func property(text string) func(*trial) {
	return func(tr *trial) { tr.property = text }
}

func both(first, second func(*trial)) func(*trial) {
	return func(tr *trial) { first(tr); second(tr) }
}
