"""How ci/bench runs cordon and each of its peers on a list of tests."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Seconds taken, and whether it exited 0.
Timing = tuple[float, bool]
SANITIZER = ["compute-sanitizer", "--error-exitcode", "1", "--require-cuda-init", "no"]


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[list[str], int], Timing]  # given tests and a number of jobs
    parallel: bool = False  # the number of jobs matters
    judges: bool = True  # its exit code is a verdict on the suite


class Bench:
    def __init__(self, cordon: Path, suite: Path, folder: Path, memcheck: bool, cordon_jobs: str | None) -> None:
        self.cordon, self.suite, self.folder = cordon, suite, folder
        self.is_pytest = suite.is_dir() or suite.suffix == ".py"
        self.prefix = SANITIZER if memcheck else []
        self.flags = ["--memcheck"] * memcheck + ([f"-j{cordon_jobs}"] if cordon_jobs else [])
        # pytest's ids are relative to where it is called.
        self.cwd = Path.cwd() if self.is_pytest else folder
        self.tests: list[str] = []
        self.narrowed = False
        self.verdicts: dict[str, str] = {}
        self.guarded: dict[str, Any] = {}  # for each contender, what the guard checked

    def select(self, first: int | None) -> None:
        ids = subprocess.check_output([self.cordon, "list", self.suite], cwd=self.cwd, text=True).splitlines()
        self.tests = [test_id.partition("::")[2] for test_id in ids][:first]
        self.narrowed = len(self.tests) < len(ids)

    def output(self) -> str:
        return (self.folder / "output").read_text(errors="replace")[-3000:]

    def time(self, *words: object, stdin: str = "", cwd: Path | None = None) -> Timing:
        with (self.folder / "output").open("w") as out:
            start = time.monotonic()
            done = subprocess.run(
                list(map(str, words)), input=stdin.encode(), stdout=out, stderr=out, cwd=cwd or self.cwd, check=False
            )
        return time.monotonic() - start, done.returncode == 0

    def each(self, command: list[object], arguments: list[str], jobs: int, width: int = 1) -> Timing:
        return self.time("xargs", "-0", f"-n{width}", f"-P{jobs}", *command, stdin="\0".join(arguments))

    def cordons(self) -> list[Contender]:
        def mode(name: str, *flags: str, history: bool = True) -> Contender:
            # cordon keeps its history in the folder that it is called in. Modes with the same flags share one,
            # so that "cordon batch" always has the history of "cordon first batch", if that is timed too.
            home = self.folder / "_".join(["home", *flags])

            def run(tests: list[str], _: int) -> Timing:
                targets: list[object] = [self.suite]
                if self.narrowed and self.is_pytest:
                    targets = [self.cwd / test for test in tests]
                elif self.narrowed:
                    targets += ["--", gtest_filter(tests)]
                report = self.folder / "report.json"
                words = [self.cordon, "run", "--out", self.folder / "run", "--json", report, *self.flags, *flags]
                if not history and home.exists():
                    shutil.rmtree(home)
                home.mkdir(exist_ok=True)
                timing = self.time(*words, *targets, cwd=home)
                self.note_verdicts(name, json.loads(report.read_bytes()))
                return timing

            return Contender(name, run)

        return [
            mode("cordon", history=False),
            mode("cordon --no-guard", "--no-guard", "--no-diagnose"),
            mode("cordon --fast-start", "--no-guard", "--fast-start", "--no-diagnose"),
            mode("cordon first batch", "--isolate", "batch", history=False),
            mode("cordon batch", "--isolate", "batch"),
            mode("cordon batch --no-guard", "--isolate", "batch", "--no-guard"),
        ]

    def note_verdicts(self, name: str, report: dict[str, Any]) -> None:
        """Stops if two of cordon's modes disagree on any test."""
        verdicts = {test["id"]: test["status"] for test in report["tests"]}
        if self.verdicts and verdicts != self.verdicts:
            sys.exit(f"bench: {name} changes verdicts: {sorted(verdicts.items() - self.verdicts.items())[:10]}")
        self.verdicts = verdicts
        if "guard" in report:
            self.guarded[name] = report["guard"]


def gtest_filter(tests: list[str]) -> str:
    return "--gtest_filter=" + ":".join(tests)


def gtest_contenders(b: Bench, gtest_parallel: Path | None) -> list[Contender]:
    def one_process(tests: list[str], _: int) -> Timing:
        return b.time(*b.prefix, b.suite, *[gtest_filter(tests)] * b.narrowed)

    def xargs(tests: list[str], jobs: int) -> Timing:
        return b.each([*b.prefix, b.suite], [gtest_filter([test]) for test in tests], jobs)

    def with_records(tests: list[str], jobs: int) -> Timing:
        words = [[gtest_filter([test]), f"--gtest_output=xml:{b.folder}/{n}.xml"] for n, test in enumerate(tests)]
        return b.each([*b.prefix, b.suite], [word for pair in words for word in pair], jobs, width=2)

    def ctest(tests: list[str], jobs: int) -> Timing:
        commands = [[test, *b.prefix, b.suite, gtest_filter([test])] for test in tests]
        lines = ["add_test(" + " ".join(f"[=[{word}]=]" for word in words) + ")\n" for words in commands]
        (b.folder / "CTestTestfile.cmake").write_text("".join(lines))
        return b.time("ctest", f"-j{jobs}")

    def parallel(tests: list[str], jobs: int) -> Timing:
        return b.time(sys.executable, gtest_parallel, b.suite, f"-w{jobs}", f"-d{b.folder}", gtest_filter(tests))

    contenders = [
        Contender("one process", one_process),
        Contender("xargs", xargs, parallel=True),
        Contender("xargs, with XML", with_records, parallel=True),
        Contender("ctest", ctest, parallel=True),
    ]
    if gtest_parallel and not b.prefix:
        contenders.append(Contender("gtest-parallel", parallel, parallel=True))
    if shutil.which("nvcc") and not b.prefix:
        contenders.append(driver_floor(b))
    return contenders + b.cordons()


def driver_floor(b: Bench) -> Contender:
    """The least that a process for each test can cost: only a context, with the driver kept initialised."""
    program = b.folder / "floor"

    def run(tests: list[str], jobs: int) -> Timing:
        if not program.exists():
            program.with_suffix(".cu").write_text("int main() { return cudaFree(0); }\n")
            subprocess.run(["nvcc", "-o", "floor", "floor.cu"], cwd=b.folder, check=True)
        with subprocess.Popen([b.cordon, "__hold-driver"]) as holder:
            try:
                time.sleep(1)  # for its cuInit
                return b.each([program], tests, jobs)
            finally:
                holder.kill()

    return Contender("driver's floor", run, parallel=True, judges=False)


def pytest_contenders(b: Bench) -> list[Contender]:
    pytest: list[object] = [*b.prefix, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]

    def xdist(tests: list[str], jobs: int) -> Timing:
        # Thousands of ids would take each of its workers seconds to look up.
        return b.time(*pytest, f"-n{jobs}", *(tests if b.narrowed else [b.suite]))

    return [
        Contender("one process", lambda tests, _: b.time(*pytest, *tests)),
        Contender("pytest-xdist", xdist, parallel=True),
        Contender("a pytest each", lambda tests, jobs: b.each(pytest, tests, jobs), parallel=True),
        Contender("pytest --forked", lambda tests, n: b.time(*pytest, "--forked", f"-n{n}", *tests), parallel=True),
        *b.cordons(),
    ]
