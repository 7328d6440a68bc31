"""Finds a listed test again in another process.

A node id is not always enough. Two tests can share one. One can hold a time, and so differ in
each process. Or it can hold only a position, as `shape0` does, among values whose order differs.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from types import FunctionType
from typing import Any

import pytest
from cordon_request import Test

# How many earlier children of its collector have a node's id.
NAMESAKES = pytest.StashKey[int]()
# These bound the work of describing one parameter, which may be a large model.
DEPTH, WIDTH = 4, 16


def number_namesakes(children: Iterable[pytest.Item | pytest.Collector]) -> None:
    seen: Counter[str] = Counter()
    for child in children:
        if seen[child.nodeid]:
            child.stash[NAMESAKES] = seen[child.nodeid]
        seen[child.nodeid] += 1


def distinct(items: Iterable[pytest.Item]) -> list[pytest.Item]:
    """Drops the repeats that come of naming a file twice, and keeps the last of each."""

    def key(item: pytest.Item) -> object:
        return item.path, item.nodeid, *(node.stash.get(NAMESAKES, 0) for node in item.listchain())

    return list({key(item): item for item in items}.values())


class Function:
    """The tests that one function makes with its sets of parameters."""

    def __init__(self, items: list[pytest.Item], describe: Describer) -> None:
        self.items = items  # as collected
        self.ranked = items  # by their parameters
        self.contents = ""  # a digest of those, if the ids don't show them
        self.ambiguous = False  # their order may differ, and nothing tells them apart
        if len(items) > 1 and any(map(_numbered, items)):
            values = {item: describe(tuple(_parameters(item).values())) for item in items}
            self.ranked = sorted(items, key=values.__getitem__)
            self.contents = _digest(sorted(values.values()))
            self.ambiguous = _from_a_set(items[0]) and len(set(values.values())) < len(items)


class Index:
    """Every test of one collection."""

    def __init__(self, items: Iterable[pytest.Item]) -> None:
        self.named: dict[tuple[str, str], list[pytest.Item]] = defaultdict(list)
        groups: dict[tuple[str, str], list[pytest.Item]] = defaultdict(list)
        for item in distinct(items):
            self.named[str(item.path), item.nodeid].append(item)
            groups[_function_of(item.path, item.nodeid)].append(item)
        describe = Describer()
        self.functions = {key: Function(group, describe) for key, group in groups.items()}

    def addresses(self) -> dict[pytest.Item, Test]:
        """Returns what `find` needs, for each test."""
        found = {}
        for function in self.functions.values():
            ranks = {item: rank for rank, item in enumerate(function.ranked)}
            for ordinal, item in enumerate(function.items):
                found[item] = Test(
                    name=item.nodeid,
                    nodeid=item.nodeid,
                    path=str(item.path),
                    namesake=self.named[str(item.path), item.nodeid].index(item),
                    ordinal=ordinal,
                    siblings=len(function.items),
                    rank=ranks[item],
                    contents=function.contents,
                )
        return found

    def find(self, test: Test) -> pytest.Item | None:
        """Goes by the parameters if they are the listing's, or else by the id, or else by the position."""
        function = self.functions.get(_function_of(test.path, test.nodeid))
        if function is None:
            return None
        if test.contents and test.contents == function.contents:
            return function.ranked[test.rank]
        named = self.named.get((test.path, test.nodeid), [])
        if test.namesake < len(named):
            return named[test.namesake]
        return function.items[test.ordinal] if len(function.items) == test.siblings else None

    def doubt(self, test: Test, item: pytest.Item) -> str:
        """Says why the test's id may stand for another item in the next process, if it may."""
        if self.functions[_function_of(item.path, item.nodeid)].ambiguous:
            return "its parameters come from a set and look alike, so one may run twice and another never: use a list"
        if item.nodeid != test.nodeid:
            return "its id differs between processes, so --lf and shards can't track it: give it a stable id"
        return ""


class Describer:
    """Digests a value without its address. Unlike repr, it runs none of the value's code, which could use a GPU."""

    def __init__(self) -> None:
        self.known: dict[tuple[int, int], tuple[object, str]] = {}  # holding a value keeps its id from being reused

    def __call__(self, value: object, depth: int = DEPTH) -> str:
        if type(value) in (type(None), bool, float, complex, str, bytes):
            return repr(value)
        if type(value) is int:
            return hex(value)  # Python refuses to write a huge one in decimal
        if (id(value), depth) not in self.known:
            self.known[id(value), depth] = value, _digest([type(value).__qualname__, *self.parts(value, depth)])
        return self.known[id(value), depth][1]

    def parts(self, value: Any, depth: int) -> list[str]:
        kind = type(value)
        if issubclass(kind, (type, FunctionType)):
            return [value.__qualname__]
        if depth == 0:
            return []
        if kind in (set, frozenset):
            return sorted(self(member, depth - 1) for member in value)
        members: Iterable[object]
        if issubclass(kind, tuple):
            members = tuple.__iter__(value)
        elif kind is list:
            members = value
        elif kind is dict:
            members = value.values()
        else:
            members = _attributes(value).values()
        return [self(member, depth - 1) for member in islice(members, WIDTH)]


def _attributes(value: object) -> dict[str, object]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _digest(texts: list[str]) -> str:
    return hashlib.blake2b("\0".join(texts).encode(errors="replace"), digest_size=8).hexdigest()


def _function_of(path: object, nodeid: str) -> tuple[str, str]:
    return str(path), nodeid.partition("::")[2].partition("[")[0]


def _parameters(item: pytest.Item) -> dict[str, object]:
    return getattr(getattr(item, "callspec", None), "params", {})


def _numbered(item: pytest.Item) -> bool:
    """Reports whether pytest, having no name for some parameter's value, has numbered it."""
    return any(re.search(rf"[\[-]{re.escape(name)}\d+[\]-]", item.name) for name in _parameters(item))


def _from_a_set(item: pytest.Item) -> bool:
    arguments = (arg for mark in item.iter_markers("parametrize") for arg in (*mark.args, *mark.kwargs.values()))
    return any(isinstance(arg, (set, frozenset)) for arg in arguments)
