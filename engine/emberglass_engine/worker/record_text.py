"""A record as short text, whatever its size, and even if its repr fails."""

import reprlib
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
