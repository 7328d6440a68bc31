"""Lists what tests' markers say, for overrides to match and for scheduling."""

from __future__ import annotations

import contextlib
import json
import math

import pytest
from cordon_request import Request

FIXTURES_LIMIT = 600  # seconds, as cordon's default for a whole test


def _argument(mark: pytest.Mark, name: str, default: object) -> object:
    return mark.args[0] if mark.args else mark.kwargs.get(name, default)


def _timeout(item: pytest.Item) -> float | None:
    """Returns the seconds that pytest-timeout's marker gives the test, with 0 for no limit."""
    if mark := item.get_closest_marker("timeout"):
        with contextlib.suppress(ValueError):  # pytest-timeout tells the user of a bad one
            seconds = float(str(_argument(mark, "timeout", None)))
            return seconds + _time_for_fixtures(item, mark) if 0 < seconds < math.inf else 0
    return None


def _time_for_fixtures(item: pytest.Item, mark: pytest.Mark) -> float:
    """Returns what cordon's limit must add where pytest-timeout times the test without its fixtures."""
    if not item.config.pluginmanager.hasplugin("timeout"):
        return 0
    func_only = mark.kwargs.get("func_only", item.config.getini("timeout_func_only"))
    return FIXTURES_LIMIT if func_only else 0


class Marks:
    """Records each distinct set of markers once, since thousands of tests may share it."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.numbers: dict[str, int] = {}

    def number(self, item: pytest.Item) -> int:
        """Returns the place of the test's markers among the records of them."""
        marks = {
            "names": sorted({mark.name for mark in item.iter_markers()}),
            "groups": sorted({str(_argument(mark, "name", "default")) for mark in item.iter_markers("xdist_group")}),
            "timeout": _timeout(item),
        }
        key = json.dumps(marks)
        if key not in self.numbers:
            self.numbers[key] = len(self.numbers)
            self.request.record("marks", marks=marks)
        return self.numbers[key]
