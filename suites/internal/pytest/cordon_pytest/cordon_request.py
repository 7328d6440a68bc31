"""What cordon asks of one process, and the file in which that process answers."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Test:
    """A listed test, and all that cordon_index needs to find it again."""

    name: str  # cordon's, which no other test has
    nodeid: str
    path: str
    namesake: int  # its place among the tests with this id and path
    ordinal: int  # its place among the parameter sets of its function
    siblings: int  # how many of those there are
    rank: int  # its place among them when they are sorted by value
    contents: str  # a digest of all their values, or "" if their ids show them


@dataclass(frozen=True)
class Request:
    # list      collect, and record every test
    # run       run the tests
    # serve     collect every test, then fork a child for each run request, or else run one
    # preload   import what is safe of the listing's packages, then fork likewise
    # coverage  report what pytest-cov measured in the other processes
    # snapshots record the snapshots that none of them used
    mode: str
    args: list[str]  # pytest's
    shared: str  # a folder that lasts for the whole run
    scratch: str  # the folder that this request came in
    fed: bool  # the process is to ask for more tests than it was given
    enough: float  # the seconds after which it may stop asking
    maxfail: int  # the failures after which a batch leaves its other tests unrun, or 0
    slowdown: float  # how many times as long a test may take, for the tools that watch it
    tests: list[Test]
    seed: int  # for a plugin that seeds a whole run, or 0 if each process is to draw its own
    fatal_errors: list[int]  # the CUDA errors after which the process can no longer use the GPU
    sharded: bool  # the run is one shard of several
    skipped_files: list[str]  # to collect too, since a conftest may fail the session for their skips
    collect_all: bool = False  # and not only the tests' files

    @staticmethod
    def load(path: str) -> Request:
        with open(path, encoding="utf-8") as file:
            data = json.load(file)
        return Request(
            mode=data["mode"],
            args=data["args"] or [],
            shared=data["shared"],
            scratch=os.path.dirname(path),
            fed=data.get("fed", False),
            enough=data.get("enough", 0),
            maxfail=data.get("maxfail", 0),
            slowdown=data.get("slowdown", 1),
            tests=[Test(**test) for test in data.get("tests", [])],
            seed=data["seed"],
            fatal_errors=data["fatal_errors"],
            sharded=data.get("sharded", False),
            skipped_files=data.get("skipped_files", []),
        )

    @property
    def is_shared(self) -> bool:
        """Whether the process may run more than one test."""
        return self.fed or len(self.tests) > 1

    def ask_for_test(self, failed: int) -> Test | None:
        """Is the process's side of suites.Feeder."""
        with open(os.path.join(self.scratch, "wants"), "w", encoding="utf-8") as wants:
            wants.write(f"{failed}\n")
        with open(os.path.join(self.scratch, "offers"), encoding="utf-8") as offers:
            offer = offers.readline().strip()
        return Test(**json.loads(offer)) if offer else None

    def record(self, event: str, **fields: object) -> None:
        """Appends a line, which is on disk before a crash can lose it."""
        if self.mode == "list" and os.environ.get("CORDON_RANK", "0") != "0":
            return  # every rank collects, since that may take them all, and they share this one request
        with open(os.path.join(self.scratch, "records.jsonl"), "a", encoding="utf-8") as file:
            file.write(json.dumps({"event": event, **fields}) + "\n")
