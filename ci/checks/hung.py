"""A test that times out names the kernel that it was waiting for."""

from pathlib import Path

from .harness import BUILTIN, FIXED, KERNELS, Bug, Check, Scratch, expect

WAIT_FOR_FLAG = Bug("hang", "handshake::wait_for_flag", "hung/wait_for_flag.cu")

# The kernel ends by itself after a minute, and cordon must not have waited for that.
LIMIT_S = 55


def expect_hang_named(s: Scratch, target: str | Path, name: str) -> str:
    fixed = s.run(target, "-j1", env=FIXED)  # which also fills the caches
    fixed.expect_verdicts(2)
    # On a busy machine, starting CUDA alone can take five seconds.
    timeout = max(5, round(2 * fixed.test(name)["duration_s"]))
    run = s.run(target, "--timeout", f"{timeout}s", "-j1", *BUILTIN)
    run.expect_verdicts(1, {name: "timeout"})
    headline: str = run.test(name)["message"].splitlines()[0]
    WAIT_FOR_FLAG.expect_named("the message's first line", headline)
    WAIT_FOR_FLAG.expect_named("the JUnit failure", run.junit_failure(name))
    took = max(attempt["duration_s"] for attempt in run.test(name)["attempts"])
    expect(took < LIMIT_S, f"the test took {took:.0f}s")
    return f"{headline}, after {took:.1f}s"


def hung_kernel_gtest(s: Scratch) -> str:
    return expect_hang_named(s, "hung_test", "Ignored")


def hung_kernel_pytest(s: Scratch) -> str:
    return expect_hang_named(s, KERNELS / "hung/test_hung.py", "test_ignored")


CHECKS: list[Check] = [hung_kernel_gtest, hung_kernel_pytest]
