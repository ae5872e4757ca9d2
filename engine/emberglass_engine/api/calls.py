"""Notes each call of the public API, so that steps and jobs carry the user's operation, line and names."""

import sys
import threading
from collections.abc import Callable
from functools import wraps
from inspect import CO_OPTIMIZED
from itertools import count
from typing import Any, ParamSpec, TypeVar

from emberglass_engine.callsite import call_site, is_library, user_frame
from emberglass_engine.errors import shorten
from emberglass_engine.lineage.step import Call, Step

P = ParamSpec("P")
R = TypeVar("R")

_call_ids = count()


class _Current(threading.local):
    call: Call | None = None


_current = _Current()


class HasStep:
    """What this module needs to know of an RDD."""

    _step: Step


def current_call() -> Call:
    return _current.call or new_call("RDD")


def new_call(name: str) -> Call:
    return Call(next(_call_ids), name, call_site())


def operation(method: Callable[P, R]) -> Callable[P, R]:
    """Mark a public method. What it does through other public methods is put down to it."""

    @wraps(method)
    def noted(*args: P.args, **kwargs: P.kwargs) -> R:
        if _current.call:
            return method(*args, **kwargs)
        try:
            _current.call = new_call(method.__name__)
            learn_names(args)
            result = method(*args, **kwargs)
        except (Exception, KeyboardInterrupt) as error:
            shorten(error)
            raise  # a bare raise does not put this frame back
        finally:
            _current.call = None
        if isinstance(result, HasStep):
            result._step.internal = False
        return result

    return noted


def learn_names(values: tuple[Any, ...]) -> None:
    """An RDD gets the name of the variable that holds it when it is first used."""
    unnamed = {
        id(each): each._step for each in values if isinstance(each, HasStep) and not each._step.variable
    }
    # A library's names, such as those of the code that displays a value, mean nothing to the user.
    if not unnamed or not (frame := user_frame()) or is_library(frame.f_code.co_filename):
        return
    own = frame.f_locals
    for scope in (own,) if own is frame.f_globals else (frame.f_globals, own):
        for name, value in list(scope.items()):
            if id(value) in unnamed and not name.startswith("_"):
                unnamed[id(value)].variable = name
    del scope
    # Before Python 3.13, a function's frame keeps this copy, and with it whatever the user deletes later.
    # It is left alone if the user holds it too, through locals().
    if frame.f_code.co_flags & CO_OPTIMIZED and isinstance(own, dict) and sys.getrefcount(own) == 3:
        own.clear()
