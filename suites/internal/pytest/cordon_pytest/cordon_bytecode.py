"""Shares the bytecode of installed packages among the processes of one run.

Container images often have none, and let Python keep none. To compile a large package again takes
longer than the rest of its import.
"""

from __future__ import annotations

import contextlib
import marshal
import sys
import warnings
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from io import FileIO
from typing import Any

from cordon_imports import is_installed


def share(folder: str) -> None:
    """Has the folder stand in for Python's own cache, wherever that lacks a module."""
    compile_source = SourceFileLoader.source_to_code

    def source_to_code(loader: SourceFileLoader, source: Any, path: Any, *more: Any, **options: Any) -> Any:
        if type(loader) is not SourceFileLoader or not isinstance(source, bytes) or not is_installed(str(path)):
            return compile_source(loader, source, path, *more, **options)
        settings = ascii((path, more, options, sys.flags.optimize)).encode()
        stored = f"{folder}/{source_hash(settings + source).hex()}.code"
        # It may be missing, or another process may be halfway through writing it.
        with contextlib.suppress(OSError, EOFError, ValueError), FileIO(stored) as file:
            return marshal.loads(file.readall())
        with contextlib.suppress(SyntaxError):
            with warnings.catch_warnings():
                warnings.filterwarnings("error", category=SyntaxWarning)
                warnings.filterwarnings("error", "invalid ", DeprecationWarning)  # its category before Python 3.12
                code = compile_source(loader, source, path, *more, **options)
            with contextlib.suppress(OSError), FileIO(stored, "x") as file:
                file.write(marshal.dumps(code))
            return code
        # Each process must get the compiler's warning, which may fail a test.
        return compile_source(loader, source, path, *more, **options)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment]
