"""Columns of text become dates and timestamps. A cell that does not fit becomes null."""

import re
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import IllegalArgumentException

from emberglass_engine.sql.files.cells import BLANKS, blank_out, try_cast
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.time_patterns import (
    DAY,
    MONTHS,
    WEEKDAYS,
    Numbers,
    find_zone,
    offsets,
    pieces,
)

TIMESTAMP = pa.timestamp("us", "UTC")
WALL_CLOCK = pa.timestamp("us")

# With no pattern, Spark takes whatever a cast would.
_YEAR = r"(?P<y>[+-]?\d{4,6})"
_SECONDS = r"(?::(?P<s>\d\d?)(?:\.(?P<S>\d*))? *(?P<zone>[^\d.].*)?)?"
_ANY_DATE = rf"^{_YEAR}(?:-(?P<M>\d\d?)(?:-(?P<d>\d\d?)(?:[ T].*)?)?)?$"
_ANY_TIMESTAMP = (
    rf"^{_YEAR}(?:-(?P<M>\d\d?)(?:-(?P<d>\d\d?)(?:[ T](?P<H>\d\d?)(?::(?P<m>\d\d?){_SECONDS})?)?)?)?$"
)
_TIME_OF_DAY = rf"^T?(?P<H>\d\d?):(?P<m>\d\d?){_SECONDS}$"
_RANGES = {"M": (1, 12), "H": (0, 23), "h": (1, 12), "k": (1, 24), "K": (0, 11), "m": (0, 59), "s": (0, 59)}
_ZONE_NAME = r"[A-Za-z][\w/+:-]*|[+-]\d\d:\d\d"
_DAYLIGHT = {"EDT": "-4", "CDT": "-5", "MDT": "-6", "PDT": "-7", "CEST": "+2"}


@dataclass(frozen=True)
class TimeFormats:
    """The session's time zone, and the patterns that the user gave."""

    zone_name: str
    date: str | None = None
    timestamp: str | None = None
    wall_clock: str | None = None

    @classmethod
    def of(cls, options: Options, session_zone: str) -> "TimeFormats":
        options.only(locale="en-US")
        patterns = [options.get(name) for name in ("dateFormat", "timestampFormat", "timestampNTZFormat")]
        formats = cls(options.text("timeZone", session_zone), *patterns)
        for pattern in filter(None, patterns):
            list(pieces(pattern))
        _ = formats.zone
        return formats

    @property
    def zone(self) -> tzinfo:
        if zone := find_zone(self.zone_name):
            return zone
        raise IllegalArgumentException(f"{self.zone_name!r} is not a time zone. Try one like 'Europe/Paris'.")

    def parse(self, texts: pa.Array, kind: pa.DataType) -> pa.Array:
        if pa.types.is_date(kind):
            return self._dates(texts)
        if kind.tz is None:
            return self._timestamps(texts, self.wall_clock, None)
        return self._timestamps(texts, self.timestamp, self.zone)

    def exact_dates(self, texts: pa.Array) -> pa.Array:
        """Only what has exactly the date format: the test for inferring a date."""
        if not self.date and (dates := try_cast(texts, pa.date32())) is not None:
            return dates
        return _Fields(texts, _expression(self.date or "yyyy-MM-dd")).dates()

    def _dates(self, texts: pa.Array) -> pa.Array:
        dates = self.exact_dates(texts)
        if self.date or dates.null_count == texts.null_count:
            return dates
        return _Fields(pc.ascii_trim(texts, BLANKS), _ANY_DATE).dates()

    def _timestamps(self, texts: pa.Array, pattern: str | None, zone: tzinfo | None) -> pa.Array:
        if pattern:
            return _Fields(texts, _expression(pattern)).timestamps(zone)
        moments = try_cast(texts, TIMESTAMP) if zone else None
        # Arrow also takes a zone straight after the minutes, and Spark does not.
        if moments is not None and not pc.match_substring_regex(texts, r":\d\d:\d\d").false_count:
            return moments
        if (local := try_cast(texts, WALL_CLOCK)) is not None:
            if zone is None:
                return local
            micros = local.cast(pa.int64())
            shift = offsets(micros.fill_null(0).to_numpy() // 10**6, zone, local=True)
            return pc.subtract(micros, shift * 10**6).cast(TIMESTAMP)
        texts = pc.ascii_trim(texts, BLANKS)
        moments = _Fields(texts, _ANY_TIMESTAMP).timestamps(zone)
        if zone is None or moments.null_count == texts.null_count:
            return moments
        return pc.coalesce(moments, _Fields(texts, _TIME_OF_DAY, datetime.now(zone).date()).timestamps(zone))


def _expression(pattern: str) -> str:
    """A regular expression with a group, named by its letter, for each field of the pattern."""
    parts: list[str] = []
    named: set[str] = set()
    for kind, text in pieces(pattern):
        if kind in ("", "[", "]"):
            parts.append({"[": "(?:", "]": ")?"}.get(kind, re.escape(text)))
            continue
        name, form = _field(kind, len(text))
        parts.append(f"(?:{form})" if name in named else f"(?P<{name}>{form})")
        named.add(name)
    return f"(?i)^{''.join(parts)}(?P<end>)$"


def _field(letter: str, width: int) -> tuple[str, str]:
    if letter == "y":
        return ("yy", r"\d\d") if width == 2 else ("y", r"\d{4}" if width == 4 else rf"\d{{{width},6}}")
    if letter == "E" or (letter == "M" and width > 2):
        names = WEEKDAYS if letter == "E" else MONTHS
        return letter * 3, "|".join(name if width == 4 else name[:3] for name in names)
    if letter in "XxZ":
        digits = r"\d\d\d\d" if letter == "Z" else (r"\d\d(?:\d\d)?", r"\d\d\d\d", r"\d\d:\d\d")[width - 1]
        return "zone", ("Z|" if letter == "X" else "") + f"[+-]{digits}"
    special = {"a": "AM|PM", "S": rf"\d{{1,{width}}}", "D": rf"\d{{{width},3}}"}
    if letter in "zV":
        return "zone", _ZONE_NAME
    return letter, special.get(letter, r"\d\d" if width == 2 else r"\d\d?")


class _Fields:
    """The year, month and so on of each cell, as a regular expression finds them."""

    def __init__(self, texts: pa.Array, expression: str, default_day: date = date(1970, 1, 1)) -> None:
        found = pc.extract_regex(texts, expression)
        self.valid = found.is_valid().to_numpy(zero_copy_only=False)
        self.default_day = default_day
        self.texts = {
            field.name: blank_out(column, pc.equal(column, ""))
            for field, column in zip(found.type, found.flatten(), strict=True)
        }

    def dates(self) -> pa.Array:
        return pa.array(self._days().astype(np.int32), pa.date32(), mask=~self.valid)

    def timestamps(self, zone: tzinfo | None) -> pa.Array:
        hours = self._number("H", 0) + self._number("k", 24) % 24
        if "H" not in self.texts:
            hours += self._number("h", 12) % 12 + self._number("K", 0) + 12 * self._index("a", ("AM", "PM"))
        seconds = self._days() * DAY + hours * 3600 + self._number("m", 0) * 60 + self._number("s", 0)
        seconds -= self._offsets(seconds, zone)
        if "S" in self.texts:
            self.texts["S"] = pc.utf8_slice_codeunits(pc.ascii_rpad(self.texts["S"], 6, "0"), 0, 6)
        micros = seconds * 10**6 + self._number("S", 0)
        return pa.array(micros, TIMESTAMP if zone else WALL_CLOCK, mask=~self.valid)

    def _days(self) -> Numbers:
        default = self.default_day
        year = self._number("yy", 0) + 2000 if "yy" in self.texts else self._number("y", default.year)
        month = self._number("M", default.month) - 1 + self._index("MMM", MONTHS)
        by_year = "D" in self.texts and "d" not in self.texts
        first = (year - 1970) * 12 + (0 if by_year else month)
        start, end = (
            months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
            for months in (first, first + (12 if by_year else 1))
        )
        days: Numbers = start + self._number("D" if by_year else "d", default.day) - 1
        self.valid &= (start <= days) & (days < end) & (abs(year) < 290_000)
        return days

    def _offsets(self, seconds: Numbers, zone: tzinfo | None) -> Numbers:
        result = offsets(seconds, zone, local=True) if zone else np.zeros_like(seconds)
        if "zone" in self.texts:
            names = self.texts["zone"].dictionary_encode()
            which = names.indices.fill_null(-1).to_numpy()
            for index, name in enumerate(names.dictionary.to_pylist()):
                rows = which == index
                from_pattern = "end" in self.texts
                if zone and (own := find_zone(_DAYLIGHT.get(name, name) if from_pattern else name)):
                    result[rows] = offsets(seconds[rows], own, local=True)
                else:
                    self.valid &= ~rows
        return result

    def _number(self, name: str, default: int) -> Numbers:
        if name not in self.texts:
            return np.full(len(self.valid), default)
        numbers: Numbers = (
            pc.ascii_ltrim(self.texts[name], "+").cast(pa.int64()).fill_null(default).to_numpy()
        )
        if name in _RANGES:
            self.valid &= (_RANGES[name][0] <= numbers) & (numbers <= _RANGES[name][1])
        return numbers

    def _index(self, name: str, words: tuple[str, ...]) -> Numbers:
        if name not in self.texts:
            return np.zeros(len(self.valid), np.int64)
        starts = pc.ascii_lower(pc.utf8_slice_codeunits(self.texts[name], 0, 3))
        found = pc.index_in(starts, pa.array([word[:3].lower() for word in words]))
        return np.asarray(found.fill_null(0), np.int64)
