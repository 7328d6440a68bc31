"""Runs lit for cordon. The first argument is a JSON file with the names of the variables that cordon inherited."""

from __future__ import annotations

import importlib
import json
import os
import shutil
import sys
from typing import Any


def main() -> None:
    with open(sys.argv.pop(1), encoding="utf-8") as file:
        inherited = set(json.load(file))
    # lit gives a test only a few variables. Without cordon's, it would have neither its own GPU nor the guard.
    added = {
        name: value
        for name, value in os.environ.items()
        if name not in inherited or name.startswith(("CORDON_", "CUDA_"))
    }
    if program := shutil.which("lit"):  # in LLVM's sources, the package is beside it
        sys.path.append(os.path.dirname(os.path.realpath(program)))
    lit: Any = importlib.import_module("lit.main")
    configs: Any = importlib.import_module("lit.TestingConfig").TestingConfig
    defaults = configs.fromdefaults

    def with_added(lit_config: object) -> object:
        config = defaults(lit_config)
        config.environment.update(added)
        return config

    configs.fromdefaults = staticmethod(with_added)
    lit.record_test_times = lambda *_: None  # every process would write that one file, while others read it
    lit.main()


if __name__ == "__main__":
    main()
