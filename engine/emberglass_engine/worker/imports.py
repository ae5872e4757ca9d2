"""Keeps a long-lived worker's imports in line with the driver's."""

import importlib
import os
import sys
from contextlib import suppress

from emberglass_engine.callsite import is_library
from emberglass_engine.worker import state
from emberglass_engine.worker.protocol import Environment


class Imports:
    def __init__(self) -> None:
        self._environment: Environment | None = None
        self._seen = set(sys.modules)
        self._own: dict[str, tuple[str, tuple[int, int] | None]] = {}  # the user's modules: file and version

    def before_stage(self, environment: Environment) -> None:
        if moved := environment != self._environment:
            sys.path[:] = environment.path
            self._environment = environment
        # Every time, since the folder may have been deleted and made again.
        with suppress(OSError):
            os.chdir(environment.working_folder)
        importlib.invalidate_caches()
        if self._own and (moved or any(_version(file) != version for file, version in self._own.values())):
            # All of them go, since one may hold on to the functions of another.
            for name in self._own:
                sys.modules.pop(name, None)
            self._seen -= self._own.keys()
            self._own.clear()
            state.broadcasts.clear()  # their objects belong to the old classes

    def after_task(self) -> None:
        if len(sys.modules) == len(self._seen):
            return
        for name in sys.modules.keys() - self._seen:
            file = vars(sys.modules[name]).get("__file__") if hasattr(sys.modules[name], "__dict__") else None
            if isinstance(file, str) and file.endswith(".py") and not is_library(file):
                self._own[name] = file, _version(file)
        self._seen = set(sys.modules)


def _version(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
