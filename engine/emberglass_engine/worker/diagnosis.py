"""Works out why a task failed, while the exception and the record are still at hand."""

import errno
import inspect
import traceback
from types import FrameType
from typing import Any

from emberglass_engine.callsite import is_ours
from emberglass_engine.lineage.templates import TEMPLATES
from emberglass_engine.shuffle.result_iterable import ResultIterable
from emberglass_engine.worker.blame import NO_RECORD, Blame, Explained, blame_of
from emberglass_engine.worker.closures import Closures, code_objects, functions_in
from emberglass_engine.worker.protocol import Failure, Frame
from emberglass_engine.worker.record_text import record_text

_TWO_VALUES = "two arguments: the result so far and the next value"
_ARGUMENTS = {
    "byKey": (2, _TWO_VALUES),
    "fold": (2, _TWO_VALUES),
    "indexed": (2, "two arguments: the partition's index and an iterator over its records"),
    "partition": (1, "one argument: an iterator over the partition's records"),
    "mapValues": (1, "one argument: the value, without its key"),
    "flatMapValues": (1, "one argument: the value, without its key"),
}
_ONE_RECORD = (1, "one argument: the record. For a pair, write `lambda pair: ...` with pair[0] and pair[1]")


def diagnose(error: BaseException, closures: Closures) -> Failure:
    blame = blame_of(error)
    stack = list(traceback.walk_tb(error.__traceback__))
    step = _step_of_innermost([frame for frame, _ in stack], closures)
    theirs = [(frame, line) for frame, line in stack if not _is_plumbing(frame)]
    if step is None or blame.record is not NO_RECORD:
        step = blame.step
    # A function of a whole partition is on the stack merely because it pulled the record.
    pullers = {code for at, function in closures.functions if at != step for code in _codes(function)}
    own = {code for at, function in closures.functions if at == step for code in _codes(function)}
    theirs = [(frame, line) for frame, line in theirs if frame.f_code in own or frame.f_code not in pullers]
    frames = tuple(Frame(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in theirs)
    record = None if blame.record is NO_RECORD else record_text(blame.record)
    return Failure("error", _exception_text(error), frames, step, record, _advice(error, blame, bool(frames)))


def _is_plumbing(frame: FrameType) -> bool:
    return is_ours(frame) or frame.f_globals.get("__name__") in ("contextlib", "importlib._bootstrap")


def _codes(function: Any) -> list[Any]:
    return [code for inner in functions_in(function) for code in code_objects(inner.__code__)]


def _step_of_innermost(frames: list[FrameType], closures: Closures) -> int | None:
    """A generator of the user's runs inside whichever later step pulls from it; its code gives it away."""
    steps = {code: step for step, function in closures.functions for code in _codes(function)}
    return next((steps[frame.f_code] for frame in reversed(frames) if frame.f_code in steps), None)


def _exception_text(error: BaseException) -> str:
    if isinstance(error, Explained):
        return str(error)
    try:
        message = str(error)
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message[:2000]}" if message else type(error).__name__


def _advice(error: BaseException, blame: Blame, in_user_code: bool) -> str | None:
    message = _exception_text(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Free some space; spark.local.dir moves shuffle and cache files elsewhere."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. More partitions make each task smaller."
    if isinstance(error, RecursionError):
        return "A function calls itself too deeply, or the lineage is very long: checkpoint() cuts it short."
    if isinstance(error, ModuleNotFoundError):
        return "Workers import for themselves. Install it, put it beside your program, or sc.addPyFile() it."
    if "VALUE_NOT_ACCESSIBLE" in message:
        return "A task can only add to an accumulator. Read its value on the driver, after the action."
    if ResultIterable.__name__ in message and not isinstance(error, Explained):
        return "A group can be looped over but not indexed. Make it a list first: .mapValues(list)"
    if "pickle" in message and not in_user_code:
        return "Records are pickled to leave a task, and this one cannot be. Turn generators into lists."
    if in_user_code or not isinstance(error, TypeError | ValueError | IndexError | KeyError):
        return None
    return _advice_on_shape(message, blame)


def _advice_on_shape(message: str, blame: Blame) -> str | None:
    """For an error that came from calling the user's function, or from taking their record apart."""
    record, kind = blame.record, blame.kind or ""
    by_key = kind == "byKey" or (kind in TEMPLATES and TEMPLATES[kind].needs_pairs)
    if by_key and record is not NO_RECORD and not _is_pair(record):
        return (
            "This operation needs (key, value) pairs, and this record is not one. "
            "Make pairs first, for example with .map(lambda x: (x, 1))"
        )
    if kind == "sampleByKey" and message.startswith("KeyError"):
        return "sampleByKey() needs a fraction for every key, and this record's key has none."
    if "unhashable" in message:
        what = "record" if kind in ("distinct", "fold") else "key"
        return f"A {what} here must be hashable, so it cannot be or hold a list, set or dict. Use a tuple."
    count, words = _ARGUMENTS.get(kind, _ONE_RECORD)
    if blame.function is not None and not callable(blame.function):
        return f"This operation takes a function, and was given {record_text(blame.function)}."
    if blame.function is not None and not _accepts(blame.function, count):
        return f"The function is called with {words}."
    if blame.function is sum and count == 2:
        return f"The function is called with {words}. sum() wants a list, so write `lambda a, b: a + b`."
    if "not iterable" in message and kind in ("flatMap", "flatMapValues", "partition", "indexed"):
        return "The function must return a list, or yield its results. For a single result, return [result]."
    if kind == "numbers" or message.startswith("TypeError: unsupported operand type(s) for +: 'int' and"):
        return "This operation needs numbers. Lines of a file are strings: convert them with .map(float)"
    if "not supported between" in message:
        return "To be ordered, all keys must be of types that can be compared with each other."
    return None


def _is_pair(record: Any) -> bool:
    try:
        return not isinstance(record, str | dict) and len(record) == 2
    except Exception:
        return False


def _accepts(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        pass  # a built-in with no signature
    return True
