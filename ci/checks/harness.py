"""Runs cordon for a check, and compares its reports with the bugs planted in kernels/."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

KERNELS = Path(__file__).resolve().parents[2] / "kernels"
SUPPRESSIONS = KERNELS / "suppressions.yaml"
FIXED = {"KERNELS_FIXED": "1"}
BUILTIN = ("--suppressions", "builtin")

# The slowest command, the corpus under memcheck, takes about 250 s on an H100.
COMMAND_LIMIT_S = 600
# For cordon to end its tests and write its reports after SIGTERM.
GRACE_S = 15

Json = dict[str, Any]
Env = dict[str, str]


class Mismatch(Exception):
    """What a check saw is not what cordon promises."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Mismatch(otherwise)


def expect_equal(what: str, got: object, want: object) -> None:
    expect(got == want, f"{what}: got {got}, want {want}")


@dataclass(frozen=True)
class Bug:
    """A planted bug, as a finding should describe it."""

    kind: str
    kernel: str
    source: str  # relative to kernels/

    def places(self) -> list[str]:
        """Returns FILE:LINE for each BUG comment between the kernel's name and its end."""
        path = KERNELS / self.source
        text = path.read_text()
        name = self.kernel.rpartition("::")[2]
        body = re.search(rf"(?:void|def) {name}\(.*?\n(?:}}|\n\n)", text, re.DOTALL)
        if body is None:
            raise Mismatch(f"{path} defines no kernel {name}")
        marks = re.compile("(?://|#) BUG:").finditer(text, *body.span())
        return [f"{path.name}:{len(text[: mark.end()].splitlines())}" for mark in marks]

    def expect_found(self, test: Json) -> str:
        """Expects this bug to be the test's only unsuppressed finding, and returns where it is."""
        found = [
            f"{f['kind']} in {f['kernel']} at {Path(f['file']).name}:{f['line']}"
            for f in test["findings"] or []
            if not f["suppressed_by"]
        ]
        wanted = [f"{self.kind} in {self.kernel} at {place}" for place in self.places()]
        expect(
            len(found) == 1 and found[0] in wanted,
            f"findings of {test['id']}: got {found}, want {' or '.join(wanted)}",
        )
        return found[0]

    def expect_named(self, what: str, text: str) -> None:
        expect(
            self.kernel in text and any(place in text for place in self.places()),
            f"{what} does not name {self.kernel} at {' or '.join(self.places())}: {text[:300]!r}",
        )


@dataclass(frozen=True)
class Process:
    code: int
    output: str
    seconds: float


@dataclass(frozen=True)
class Run(Process):
    """A finished cordon run, with its reports."""

    report: Json
    report_path: Path
    junit_path: Path

    @property
    def tests(self) -> list[Json]:
        return list(self.report["tests"])

    def test(self, part_of_id: str) -> Json:
        matches = [test for test in self.tests if part_of_id in test["id"]]
        expect_equal(f"tests with {part_of_id} in their id", len(matches), 1)
        return matches[0]

    def expect_verdicts(
        self, passed: int, others: dict[str, str] | None = None
    ) -> None:
        """Expects so many passes, these statuses by part of id, and the exit code that follows."""
        others = others or {}
        got = Counter(test["status"] for test in self.tests)
        expect_equal("statuses", got, Counter(others.values()) + Counter(passed=passed))
        for part_of_id, status in others.items():
            expect_equal(part_of_id, self.test(part_of_id)["status"], status)
        red = any(status != "skipped" for status in others.values())
        expect_equal("exit code", self.code, int(red))
        cases = ElementTree.parse(self.junit_path).findall(".//testcase")
        expect_equal("JUnit cases", len(cases), len(self.tests))

    def junit_failure(self, name: str) -> str:
        """Returns the text of a case's failure: the part that every CI system shows."""
        for case in ElementTree.parse(self.junit_path).iter("testcase"):
            if name in f"{case.get('classname')}.{case.get('name')}":
                return case.findtext("failure") or case.findtext("error") or ""
        raise Mismatch(f"no JUnit case for {name}")

    def hits(self, rule: str) -> int:
        return sum(r["hits"] for r in self.report.get("rules", []) if r["id"] == rule)


class Scratch:
    """One check's working folder, in which its commands run and leave numbered files."""

    def __init__(self, folder: Path, cordon: Path, build: Path) -> None:
        self.folder = folder
        self.build = build
        self.last_output = ""
        self._commands = 0
        switches = ("CORDON_", "KERNELS_", "GTEST_", "SPMV_")
        self._env = {k: v for k, v in os.environ.items() if not k.startswith(switches)}
        self._env["PATH"] = f"{cordon.parent}:{self._env['PATH']}"

    def execute(self, *words: str | Path, env: Env | None = None) -> Process:
        argv = [str(word) for word in words]
        self._commands += 1
        log = self.folder / f"{self._commands}.txt"
        start = time.monotonic()
        with log.open("wb") as out:
            child = subprocess.Popen(
                argv,
                cwd=self.folder,
                env=self._env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
            )
        in_time = _finish(child)
        output = log.read_text(errors="replace")
        self.last_output = f"$ {shlex.join(argv)}\n{output}"
        log.write_text(self.last_output)
        expect(in_time, f"{argv[0]} was still running after {COMMAND_LIMIT_S}s")
        return Process(child.returncode, output, time.monotonic() - start)

    def run(self, *args: str | Path, env: Env | None = None) -> Run:
        """Calls cordon run. An argument that ends in _test is a binary in the build folder."""
        stem = self.folder / str(self._commands + 1)
        report, junit = stem.with_suffix(".json"), stem.with_suffix(".xml")
        words = [
            self.build / arg if str(arg).endswith("_test") else arg for arg in args
        ]
        done = self.execute(
            "cordon",
            "run",
            "--json",
            report,
            "--junit",
            junit,
            "--out",
            stem,
            *words,
            env=env,
        )
        expect(report.exists(), f"cordon exited {done.code} and wrote no report")
        return Run(
            done.code,
            done.output,
            done.seconds,
            json.loads(report.read_bytes()),
            report,
            junit,
        )

    def copy_to(self, folder: Path) -> None:
        shutil.copytree(
            self.folder, folder, dirs_exist_ok=True, ignore_dangling_symlinks=True
        )


def _finish(child: subprocess.Popen[bytes]) -> bool:
    """Waits for the child, ends it if it takes too long, and reports whether it ended by itself."""
    try:
        child.wait(COMMAND_LIMIT_S)
    except subprocess.TimeoutExpired:
        child.terminate()
        try:
            child.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
        return False
    return True


Check = Callable[[Scratch], str]
