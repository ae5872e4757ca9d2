"""Takes the frames of Emberglass and PySpark out of tracebacks, so that what is left is the user's."""

import os
import sys
from types import TracebackType

from emberglass_engine.callsite import is_ours

KEEP_FRAMES = "EMBERGLASS_FULL_TRACEBACK" in os.environ


class UsageMistake(ValueError):
    """A call or a magic that cannot be carried out as given. A notebook shows it as one line."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def entries(traceback: TracebackType | None) -> list[TracebackType]:
    found = []
    while traceback:
        found.append(traceback)
        traceback = traceback.tb_next
    return found


def module_of(entry: TracebackType) -> str:
    return str(entry.tb_frame.f_globals.get("__name__"))


def keep_users_frames(error: BaseException, stack: list[TracebackType]) -> None:
    head = None
    for entry in reversed(stack):
        if not is_ours(entry.tb_frame) and not module_of(entry).startswith(("py4j.", "runpy")):
            head = TracebackType(head, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = head


def shorten_in_scripts() -> None:
    """A program that has a hook of its own keeps it."""
    if sys.excepthook is sys.__excepthook__ and not KEEP_FRAMES:
        sys.excepthook = _report


def _report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    stack = entries(traceback)
    modules = [module_of(entry) for entry in stack]
    # Under `emberglass run`, what comes before the command is its launcher.
    keep_users_frames(
        error, stack[modules.index("emberglass.cli") :] if "emberglass.cli" in modules else stack
    )
    sys.__excepthook__(kind, error, error.__traceback__)
