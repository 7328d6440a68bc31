"""Keeps tests and debuggers from reading an input that nobody can type into."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.capture import DontReadFromInput
from cordon_request import Request


def unattended() -> bool:
    return os.path.samestat(os.fstat(0), os.stat(os.devnull))


class NoInput:
    """The plugin for an unattended process. It must see the options before Settings changes them."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, Any, None]:
        # As it captures, pytest fails a test that reads. An empty input would let that test pass.
        if getattr(early_config.known_args_namespace, "capture", "no") != "no":
            sys.stdin = DontReadFromInput()
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if self.request.mode == "list" and (config.getoption("usepdb", False) or config.getoption("trace", False)):
            self.request.record("warning", message="--pdb and --trace are ignored, unless they are typed at a terminal")
        config.option.usepdb = config.option.trace = False

    def pytest_enter_pdb(self) -> None:
        __tracebackhide__ = True
        pytest.fail("it stopped at a breakpoint; for a prompt, run just this test with --pdb")
