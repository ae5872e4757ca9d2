"""Takes the frames of Emberglass, PySpark and their launchers out of tracebacks."""

import sys
from types import FrameType, TracebackType

_PLUMBING = ("emberglass", "emberglass_engine", "pyspark", "py4j", "runpy")


def is_plumbing(frame: FrameType) -> bool:
    spec = frame.f_globals.get("__spec__")
    module = str(getattr(spec, "name", frame.f_globals.get("__name__")))
    return module.partition(".")[0] in _PLUMBING


def entries(traceback: TracebackType | None) -> list[TracebackType]:
    found = []
    while traceback:
        found.append(traceback)
        traceback = traceback.tb_next
    return found


def chain(kept: list[TracebackType]) -> TracebackType | None:
    head = None
    for entry in reversed(kept):
        head = TracebackType(head, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return head


def shorten_in_scripts() -> None:
    """A program that has a hook of its own keeps it."""
    if sys.excepthook is sys.__excepthook__:
        sys.excepthook = _report


def _report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    stack = entries(traceback)
    # Under `emberglass run`, the first frame is the command's own launcher.
    if len(stack) > 1 and stack[1].tb_frame.f_globals.get("__name__") == "emberglass.cli":
        del stack[0]
    error.__traceback__ = chain([entry for entry in stack if not is_plumbing(entry.tb_frame)])
    sys.__excepthook__(kind, error, error.__traceback__)
