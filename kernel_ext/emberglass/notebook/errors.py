"""Tracebacks in a notebook show the student's frames only. `%xmode Verbose` shows them all."""

import sys
from functools import wraps
from types import TracebackType
from typing import Any

from emberglass.notebook.slips import advice_for, clearer_usage
from emberglass.tracebacks import KEEP_FRAMES, entries, keep_users_frames, module_of

_MAGIC_MACHINERY = (
    "IPython.core.magic",
    "IPython.core.magics.execution",
    "IPython.core.compilerop",
    "codeop",
)


def shorten_tracebacks(shell: Any) -> None:
    show, show_usage = shell.showtraceback, shell.show_usage_error

    @wraps(show)
    def showtraceback(exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error and (advice := advice_for(error)) and advice not in getattr(error, "__notes__", ()):
            error.add_note(advice)
        if error and not KEEP_FRAMES and shell.InteractiveTB.mode != "Verbose":
            stack = entries(exc_tuple[2] if exc_tuple else error.__traceback__)
            if any(module_of(entry).startswith("emberglass.magics") for entry in stack):
                if isinstance(error, SyntaxError) and module_of(stack[-1]) in _MAGIC_MACHINERY:
                    options.pop("running_compiled_code", None)
                stack = _without_magics(stack)
            keep_users_frames(error, stack)
            exc_tuple = exc_tuple and (*exc_tuple[:2], error.__traceback__)
        show(exc_tuple, *args, **options)

    @wraps(show_usage)
    def show_usage_error(error: Exception) -> None:
        clearer = clearer_usage(str(error))
        show_usage(type(error)(clearer) if clearer else error)

    shell.showtraceback, shell.show_usage_error = showtraceback, show_usage_error


def _without_magics(stack: list[TracebackType]) -> list[TracebackType]:
    """Drop the way from a magic's own line to its body, which is compiled under the cell's name."""
    kept: list[TracebackType] = []
    for index, entry in enumerate(stack):
        if entry.tb_frame.f_code.co_name in ("run_cell_magic", "run_line_magic"):
            caller = kept[-1].tb_frame.f_code if kept else None
            files = {later.tb_frame.f_code.co_filename for later in stack[index:]}
            if caller and caller.co_name == "<module>" and caller.co_filename in files:
                kept.pop()
        elif module_of(entry) not in _MAGIC_MACHINERY:
            kept.append(entry)
    return kept
