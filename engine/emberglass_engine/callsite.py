"""Finds the user's own line among the frames of the engine."""

import linecache
import os
import sys
from types import FrameType

from emberglass_engine.events import CallSite

_OUR_PACKAGES = frozenset({"emberglass", "emberglass_engine", "pyspark", "cloudpickle"})
_LIBRARY_FOLDERS = (os.path.dirname(os.__file__), os.path.dirname(__file__))


def is_library(file: str) -> bool:
    return file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file or "dist-packages" in file


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _OUR_PACKAGES


def user_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame and is_ours(frame):
        frame = frame.f_back
    return frame


def site_at(file: str, line: int) -> CallSite:
    return CallSite(file, line, linecache.getline(file, line).strip())


def call_site() -> CallSite | None:
    frame = user_frame()
    return frame and site_at(frame.f_code.co_filename, frame.f_lineno)
