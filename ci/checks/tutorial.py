"""The commands of docs/tutorial.md work, and print what the page shows."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .harness import KERNELS, Check, Env, Scratch, expect, expect_equal

PAGE = KERNELS.parent / "docs/tutorial.md"

# cordon is built already, and a machine with a GPU need not have Go.
BUILD_CORDON = "make"

END_OF_STEP = "@@ exit code "

# What differs between runs or toolkits: a time, which the page leaves out, and the rule of the banner
# around it; an address; and how many failed CUDA calls the sanitizer reports after a fault.
VARYING = re.compile(r"(?<= in )(\d+\.\d+s|\.\.\.)|={3,}|0x[0-9a-f]+|\d+ reports")


def stands_for(shown: str, printed: str) -> bool:
    """Compares a line of the page with one of the output. The page may leave out a line's end, with "..."."""
    shown, printed = VARYING.sub("*", shown), VARYING.sub("*", printed).rstrip()
    return printed.startswith(shown.removesuffix("...")) if shown.endswith("...") else printed == shown


@dataclass
class Step:
    command: str
    shown: list[str] = field(default_factory=list)

    @property
    def code(self) -> int:
        """Returns the exit code that goes with the page's output."""
        return 1 if any(" 1 failed" in line for line in self.shown) else 0

    def expect_printed(self, output: str) -> None:
        """Expects the lines that the page shows, in their order."""
        printed = iter(output.splitlines())
        for line in self.shown:
            found = any(stands_for(line, candidate) for candidate in printed)
            expect(found, f"`{self.command}` did not print {line!r} where the page has it")


def read_steps(page: Path) -> list[Step]:
    steps: list[Step] = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        for line in block.splitlines():
            if line.startswith("$ "):
                steps.append(Step(line[2:]))
            elif line not in ("", "..."):
                steps[-1].shown.append(line)
    return [step for step in steps if step.command != BUILD_CORDON]


def gtest_paths(build: Path) -> Env:
    """Lets the compiler find the GoogleTest that kernels/ was built with, if that was from source."""
    source = re.search(r"^gtest_SOURCE_DIR:STATIC=(.+)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return {"CPATH": f"{source[1]}/include", "LIBRARY_PATH": str(build / "lib")} if source else {}


def tutorial(s: Scratch) -> str:
    steps = read_steps(PAGE)
    expect(any(step.code for step in steps), f"{PAGE} shows no failure")
    shutil.copytree(KERNELS, s.folder / "kernels")
    # One shell runs them all, as the reader's does, so that cd and export hold.
    script = s.folder / "tutorial.sh"
    script.write_text("".join(f'{step.command}\necho "{END_OF_STEP}$?"\n' for step in steps))
    session = s.execute("bash", script, env=gtest_paths(s.build))
    ended = re.findall(rf"(.*?){END_OF_STEP}(\d+)\n", session.output, re.DOTALL)
    expect_equal("commands that ended", len(ended), len(steps))
    for i, step in enumerate(steps):
        output, code = ended[i]
        s.last_output = f"$ {step.command}\n{output}"
        expect_equal(f"exit code of `{step.command}`", int(code), step.code)
        step.expect_printed(output)
    return f"{len(steps)} commands printed the page's {sum(len(step.shown) for step in steps)} lines"


CHECKS: list[Check] = [tutorial]
