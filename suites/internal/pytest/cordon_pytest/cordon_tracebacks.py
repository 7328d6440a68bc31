"""Makes it cheap for many tests of one process to fail in the same place.

For each line of each traceback, pytest parses the whole file to see where the statement ends. That takes
tens of milliseconds a failure, and was most of the time of a batch in which a fixture fails hundreds of tests.
"""

from __future__ import annotations

from typing import Any

from _pytest._code import code


def remember_statements() -> None:
    """Has pytest look for each statement once. The function is private, so a pytest without it is left as it is."""
    find = getattr(code, "getstatementrange_ast", None)
    if find is None:
        return
    found: dict[tuple[int, int], tuple[int, int]] = {}

    def find_once(lineno: int, source: object, *args: Any, **kwargs: Any) -> tuple[object, int, int]:
        key, tree = (lineno, hash(str(source))), None
        if key not in found:
            tree, start, end = find(lineno, source, *args, **kwargs)
            found[key] = start, end
        return tree, *found[key]

    vars(code)["getstatementrange_ast"] = find_once
