"""Tells the teardown of what tests share from a test's own.

pytest reports a failure in the teardown of a class, a module or the session as an error of whichever test
is running, and that test's xfail mark hides it. Any of the tests may have caused it.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pytest
from _pytest.fixtures import FixtureDef, SubRequest
from cordon_request import Request

# These end the run or skip a test, and are no failures.
PASSED_ON = (KeyboardInterrupt, SystemExit, pytest.exit.Exception, pytest.skip.Exception)


@dataclass(frozen=True)
class Finalizer:
    """A step of a shared teardown, which records its failure as the process's."""

    request: Request
    owner: str
    step: Callable[[], object]

    def __call__(self) -> None:
        __tracebackhide__ = True
        try:
            self.step()
        except PASSED_ON:
            raise
        except BaseException:
            failure = pytest.ExceptionInfo.from_current()
            headline = failure.exconly(tryshort=True).partition("\n")[0]
            failure.traceback = failure.traceback.filter(_is_the_projects) or failure.traceback
            traceback = failure.getrepr(style="short")
            self.request.record("end failure", message=f"teardown of {self.owner} failed: {headline}\n{traceback}")
            if not self.request.is_shared:  # no other test can be to blame, so pytest may report it as usual
                raise


def _is_the_projects(entry: Any) -> bool:
    return not entry.frame.f_globals.get("__name__", "").startswith(("_pytest.", "pluggy.", __name__))


class SharedTeardown:
    """Puts a Finalizer around each such step. pytest has no hook for that."""

    def __init__(self, request: Request) -> None:
        self.request = request
        finish = FixtureDef.finish

        # A fixture with parameters is also torn down while a test is set up that needs the next of them.
        def finish_fixture(fixture: FixtureDef[object], request: SubRequest) -> None:
            __tracebackhide__ = True
            if isinstance(request.node, pytest.Item):
                finish(fixture, request)
            else:
                Finalizer(self.request, _describe(request.node), partial(finish, fixture, request))()

        FixtureDef.finish = finish_fixture  # type: ignore[method-assign,assignment]

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, Any, None]:
        for node, (steps, _) in item.session._setupstate.stack.items():
            if node is not item:
                steps[:] = [self.watched(node, step) for step in steps]
        yield

    def watched(self, node: object, step: Callable[[], object]) -> Finalizer:
        return step if isinstance(step, Finalizer) else Finalizer(self.request, _describe(node), step)


def _describe(node: Any) -> str:
    return "the session" if isinstance(node, pytest.Session) else str(node.nodeid)
