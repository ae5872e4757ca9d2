"""Checks the value of a setting when it is set. Sail would take any, and fail at every later query."""

import os
import re
import zoneinfo

from pyspark.errors import IllegalArgumentException

TIME_ZONE = "spark.sql.session.timeZone"

_SWITCH = re.compile(r"spark\.sql\.(.+\.enabled|caseSensitive|.+\.convertToArrowArraySafely)")
_NUMBER = re.compile(r"spark\.sql\.(shuffle\.partitions|repl\.eagerEval\.(maxNumRows|truncate))")
_OFFSET = re.compile(r"(?:GMT|UTC|UT)?([+-])(0?\d|1[0-8])(?::?([0-5]\d))?")
# The commoner of the abbreviations that Java takes for regions.
_REGIONS = {
    "PST": "America/Los_Angeles",
    "CST": "America/Chicago",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "Z": "UTC",
}


def checked(key: str, text: str) -> str:
    """The value, in a form that Sail can read."""
    if key == TIME_ZONE:
        return _time_zone(text)
    if _NUMBER.fullmatch(key) and not text.strip().isdecimal():
        raise IllegalArgumentException(f"[INVALID_CONF_VALUE] {key} must be a whole number, not {text!r}.")
    if not _SWITCH.fullmatch(key):
        return text
    if (switch := text.strip().lower()) not in ("true", "false"):
        raise IllegalArgumentException(f"[INVALID_CONF_VALUE] {key} must be true or false, not {text!r}.")
    return switch


def zone_in_environment() -> str | None:
    """Python and Spark let TZ override the machine's zone, and Sail does not."""
    try:
        return zoneinfo.ZoneInfo(os.environ["TZ"].removeprefix(":")).key
    except (LookupError, ValueError, OSError):
        return None


def _time_zone(text: str) -> str:
    if offset := _OFFSET.fullmatch(text):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    try:
        return zoneinfo.ZoneInfo(_REGIONS.get(text, text)).key
    except (LookupError, ValueError, OSError):
        raise IllegalArgumentException(
            f"[INVALID_CONF_VALUE] {text!r} is not a time zone that {TIME_ZONE} can have. Give a region, "
            "such as Europe/Paris, or an offset, such as +01:00."
        ) from None
