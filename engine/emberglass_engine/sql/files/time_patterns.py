"""Java's date patterns, such as dd/MM/yyyy, and time zone names."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pyspark.errors import IllegalArgumentException

Numbers = NDArray[np.int64]

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY = 86_400

_PIECE = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", re.S)
# The pattern letters, by how many of each may stand together.
_LETTERS = {"a": 1, "dHhkKmsV": 2, "DXxZz": 3, "MLE": 4, "y": 6, "S": 9}
_WIDEST = {letter: width for letters, width in _LETTERS.items() for letter in letters}
_MEANT = {"Y": "yyyy is the year", "u": "yyyy is the year", "A": "a is AM or PM"}
_OFFSET = re.compile(r"(?:UTC|GMT|UT)?([+-])(\d\d?)(?::(\d\d?)|(\d\d))?(?::?(\d\d))?")
_SHORT_NAMES = {
    "Z": "+0",
    "UT": "+0",
    "UTC": "+0",
    "GMT": "+0",
    "EST": "-5",
    "MST": "-7",
    "HST": "-10",
    "PST": "America/Los_Angeles",
    "CST": "America/Chicago",
    "AST": "America/Anchorage",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "CTT": "Asia/Shanghai",
    "BST": "Asia/Dhaka",
    "ECT": "Europe/Paris",
    "AET": "Australia/Sydney",
    "NST": "Pacific/Auckland",
}


def pieces(pattern: str) -> Iterator[tuple[str, str]]:
    """Each piece as (kind, text). The kind is a pattern letter, [ or ], or '' for literal text."""
    if "%" in pattern:
        raise IllegalArgumentException(
            f"{pattern!r} is a Python date format. Spark takes Java's, such as 'dd/MM/yyyy HH:mm:ss'."
        )
    for found in _PIECE.finditer(pattern):
        text, letter = found[0], found[2]
        if found[1] is not None:
            yield "", found[1].replace("''", "'") or "'"
        elif not letter:
            yield (text if text in "[]" else ""), text
        elif len(text) <= _WIDEST.get(letter, 0):
            yield letter.replace("L", "M"), text
        else:
            advice = _MEANT.get(letter, "put literal text in single quotes")
            raise IllegalArgumentException(
                f"{text!r} in the date format {pattern!r} is not supported: {advice}."
            )


@lru_cache(1024)
def find_zone(name: str) -> tzinfo | None:
    name = _SHORT_NAMES.get(name, name)
    if found := _OFFSET.fullmatch(name):
        sign, hours, minutes, packed, seconds = found.groups("")
        size = timedelta(hours=int(hours), minutes=int(minutes or packed or 0), seconds=int(seconds or 0))
        return timezone(-size if sign == "-" else size) if size <= timedelta(hours=18) else None
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def offsets(seconds: Numbers, zone: tzinfo, *, local: bool) -> Numbers:
    """The zone's offset at each time, in seconds. The times are wall-clock times if `local`, else UTC."""
    if (fixed := zone.utcoffset(None)) is not None:
        return np.full(len(seconds), int(fixed.total_seconds()))

    def at(second: int) -> int:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(max(second, -6e10), 2.5e11))
        offset = (moment.replace(tzinfo=zone) if local else moment.astimezone(zone)).utcoffset()
        return int(offset.total_seconds()) if offset else 0

    # Only on the days when the clocks change is each time looked up.
    days, day_of = np.unique(seconds // DAY, return_inverse=True)
    dawn, dusk = (np.array([at(day * DAY + end) for day in days.tolist()], np.int64) for end in (0, DAY - 1))
    result: Numbers = dawn[day_of]
    changing = (dawn != dusk)[day_of]
    result[changing] = [at(second) for second in seconds[changing].tolist()]
    return result
