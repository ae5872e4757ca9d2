"""Errors as the user meets them: PySpark's classes, the user's own line, and none of our frames."""

import os
from collections.abc import Callable
from functools import partial, wraps
from types import TracebackType
from typing import ParamSpec, TypeVar

from pyspark.errors import PySparkException, PySparkNotImplementedError

from emberglass_engine.callsite import call_site, is_ours
from emberglass_engine.events import CallSite
from emberglass_engine.host import host

P = ParamSpec("P")
R = TypeVar("R")

# For whoever is debugging the engine itself.
_KEEP_FRAMES = "EMBERGLASS_FULL_TRACEBACK" in os.environ


def user_facing(function: Callable[P, R]) -> Callable[P, R]:
    """Make the errors of a public function read as if the user's own line had raised them."""

    @wraps(function)
    def facing(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:
            shorten(error)
            raise  # a bare raise does not put this frame back

    return facing


def shorten(error: BaseException) -> None:
    if _KEEP_FRAMES:
        return
    error.__traceback__ = _without_our_frames(error.__traceback__)
    if isinstance(error, PySparkException):
        error.__suppress_context__ = True
        site = call_site()
        lines = [f"{where(site)}:  {clip(site.code)}"] if site and site.code else []
        lines.append(f"{type(error).__name__}: {error}")
        # IPython shows these lines in place of a traceback.
        error._render_traceback_ = partial(list, lines)  # type: ignore[attr-defined]


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback:
        if not is_ours(traceback.tb_frame):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def where(site: CallSite) -> str:
    return f"{host.file_label(site.file)}, line {site.line}"


def clip(text: str, width: int = 160) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def needs_real_spark(what: str) -> Exception:
    return PySparkNotImplementedError(
        f"{what} needs real Apache Spark: use `--engine spark`. "
        "`emberglass doctor --engine spark` says what to install."
    )
