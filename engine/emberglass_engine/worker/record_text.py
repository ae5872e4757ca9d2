"""Records as short text, whatever their size, and even if their repr fails.

This travels by value to real Spark's workers, so it may import only what `apache/pickling.py` sends with it.
"""

import reprlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from emberglass_engine.shuffle.result_iterable import ResultIterable

MAX_LENGTH = 200


class _RecordRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 4
        self.maxtuple = self.maxlist = self.maxset = self.maxfrozenset = self.maxdeque = self.maxdict = 12
        self.maxstring = self.maxother = self.maxlong = 120

    def repr_ResultIterable(self, group: ResultIterable[Any], level: int) -> str:
        return f"ResultIterable({self.repr1(list(islice(group, self.maxlist + 1)), level)})"

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        # The base class sorts the keys, which would not be what the record looks like.
        if not x or level <= 0:
            return "{...}" if x else "{}"
        shown = islice(x.items(), self.maxdict)
        items = [f"{self.repr1(key, level - 1)}: {self.repr1(value, level - 1)}" for key, value in shown]
        return "{" + ", ".join(items + ["..."] * (len(x) > self.maxdict)) + "}"

    def repr_bytes(self, data: bytes, level: int) -> str:
        return repr(data[: self.maxstring]) + "..." * (len(data) > self.maxstring)


_repr = _RecordRepr()


def record_text(record: Any) -> str:
    try:
        text = _repr.repr(record)
    except Exception:
        return f"<{type(record).__name__}>"
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 1] + "…"


def page(start: int, size: int, records: Iterator[Any]) -> list[tuple[int, tuple[str, ...]]]:
    """A partition's size, and some of its records."""
    skipped = sum(1 for _ in islice(records, start))
    shown = tuple(map(record_text, islice(records, size)))
    return [(skipped + len(shown) + sum(1 for _ in records), shown)]
