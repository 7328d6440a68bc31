"""Runs pytest for cordon. The one argument is the file of a Request."""

from __future__ import annotations

import dataclasses
import faulthandler
import os
import signal
import sys

import cordon_bytecode
import cordon_pools
import cordon_preload
import cordon_serve
from cordon_request import Request


def run_pytest(request: Request) -> int:
    import cordon_input
    import cordon_snapshots
    import pytest
    from cordon_blind import Blind
    from cordon_collect import Collector, Lister, Runner
    from cordon_details import Details
    from cordon_plugins import Plugins
    from cordon_settings import Coverage, Settings
    from cordon_terminal import QuietTerminal
    from cordon_timeout import Timeout

    if request.mode == "snapshots" and not cordon_snapshots.unused(request):
        request.record("checked")  # with no need to collect
        return 0
    totals = {"coverage": Coverage, "snapshots": cordon_snapshots.Unused}
    role = {"list": Lister, "run": Runner, "serve": Runner, **totals}[request.mode](request)
    sys.argv = ["pytest", *request.args]
    settings = Settings(request)
    plugins = [settings, Plugins(request), role]  # pytest calls the later ones first
    if isinstance(role, Collector):
        plugins += [Details(role), Blind(role), Timeout(role)]
    if isinstance(role, Runner):
        plugins.append(QuietTerminal())
    if cordon_input.unattended():
        plugins.append(cordon_input.NoInput(request))
    code = pytest.main(list(request.args), plugins=plugins)
    if isinstance(role, Runner) and role.collected_too_little():
        return run_pytest(dataclasses.replace(request, collect_all=True))
    if code == pytest.ExitCode.USAGE_ERROR and not settings.broken_conftest:
        request.record("usage")
    return int(code)


def main() -> int:
    request = Request.load(sys.argv[1])
    cordon_bytecode.share(request.shared)
    try:
        import pytest  # noqa: F401
    except ImportError as error:
        request.record("no pytest", message=str(error))
        return 3

    # cordon ends a hung test with SIGTERM: say where it was.
    faulthandler.register(signal.SIGTERM, file=cordon_serve.STDERR, chain=True)
    if os.environ.get("CORDON_POOLS") == "off":
        cordon_pools.switch_off()
    if request.mode == "preload":
        cordon_preload.preload(request)
        request = cordon_serve.serve(request)
    return run_pytest(request)


if __name__ == "__main__":
    sys.exit(main())
