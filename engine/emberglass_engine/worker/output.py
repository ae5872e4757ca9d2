"""Sends what a task prints to the driver, a line at a time and up to a limit."""

import io
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import IO, TextIO

from emberglass_engine.lineage.fusion import inlined_site

MAX_LINES = 100  # per task
MAX_LINE_LENGTH = 1000


class TaskOutput(io.TextIOBase):
    """The worker's sys.stdout and sys.stderr."""

    encoding = "utf-8"

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self._partial = ""
        self._lines = 0

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    @property
    def buffer(self) -> IO[bytes]:
        """Bytes go where native code's output does."""
        return open(self.fileno(), "wb", buffering=0, closefd=False)

    def reconfigure(self, **settings: object) -> None:
        """A module may call this as it is imported. Lines travel as text, so nothing has to change."""

    def write(self, text: str, /) -> int:
        if self._lines >= MAX_LINES:
            self._lines += text.count("\n")
            return len(text)
        *lines, rest = (self._partial + text).split("\n")
        self._partial = rest[: MAX_LINE_LENGTH + 1]
        for line in lines[: MAX_LINES - self._lines]:
            self._send(line if len(line) <= MAX_LINE_LENGTH else line[:MAX_LINE_LENGTH] + "…")
        self._lines += len(lines)
        return len(text)

    def end_task(self) -> int:
        """Returns how many lines were left out."""
        if self._partial:
            self.write("\n")
        lines, self._lines, self._partial = self._lines, 0, ""
        return max(lines - MAX_LINES, 0)


def show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: TextIO | None = None,
    line: str | None = None,
) -> None:
    """As Python shows it, but a warning from an inlined function is given that function's line."""
    stack = traceback.walk_stack(sys._getframe())
    frames = (frame for frame, at in stack if (frame.f_code.co_filename, at) == (filename, lineno))
    site = next(map(inlined_site, frames), None) or (filename, lineno)
    (file or sys.stderr).write(warnings.formatwarning(message, category, *site, line))
