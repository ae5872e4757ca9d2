"""The magics. Each parses its line and calls a function of `emberglass`.

Every module here that defines `register(shell)` is found and called when the extension loads, so it must
not import `pyspark` at the top.
"""

import pkgutil
from importlib import import_module
from typing import Any


def register_all(shell: Any) -> None:
    for module in pkgutil.iter_modules(__path__):
        if register := getattr(import_module(f"{__name__}.{module.name}"), "register", None):
            register(shell)
