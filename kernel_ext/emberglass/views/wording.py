"""Numbers, places and records as a card says them. None is always "unknown"."""

from collections.abc import Iterable, Sequence

from emberglass_engine.events import CallSite, StepInfo
from emberglass_engine.host import host

from .scene import Line

RECORD_CHARS = 120
ENGINE_NAMES = {"embedded": "the embedded engine", "spark": "Apache Spark"}


def duration(seconds: float | None) -> str:
    """
    >>> [duration(s) for s in (0.00042, 0.034, 2.5, 125)]
    ['0.4 ms', '34 ms', '2.5 s', '2 min 5 s']
    """
    if seconds is None:
        return "unknown"
    if seconds < 0.00005:
        return "<0.1 ms"
    if seconds < 0.00995:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))


def size(byte_count: float | None) -> str:
    """
    >>> size(999), size(1500), size(999_999)
    ('999 B', '1.5 kB', '1.0 MB')
    """
    if byte_count is None:
        return "unknown"
    if byte_count < 1000:
        return f"{byte_count:.0f} B"
    for unit in ("kB", "MB", "GB"):
        byte_count /= 1000
        if byte_count < 999.95:
            return f"{byte_count:.1f} {unit}"
    return f"{byte_count / 1000:.1f} TB"


def count(number: int | None, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "task"), count(1200, "task"), count(None, "record")
    ('1 task', '1,200 tasks', 'an unknown number of records')
    """
    plural = plural or noun + "s"
    if number is None:
        return f"an unknown number of {plural}"
    return f"{number:,} {noun if number == 1 else plural}"


def percent(share: float) -> str:
    """
    >>> percent(0.25), percent(0.001), percent(0.999)
    ('25%', 'under 1%', 'over 99%')
    """
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def total(numbers: Iterable[int | None]) -> int | None:
    """A sum, which is unknown if any part is."""
    parts = list(numbers)
    return None if None in parts else sum(filter(None, parts))


def listing(items: Sequence[object], limit: int = 4) -> str:
    """
    >>> listing([0, 1, 2]), listing(range(9))
    ('0, 1 and 2', '0, 1, 2 and 6 more')
    """
    words = [str(item) for item in items[:limit]]
    if len(items) > limit:
        words[-1] = f"{len(items) - limit + 1:,} more"
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def joint_title(titles: Iterable[str]) -> str:
    """
    >>> joint_title(["count()", "take()", "count()"])
    'count(), take()'
    """
    return listing(list(dict.fromkeys(titles)), 3).replace(" and ", ", ")


def numbered(noun: str, numbers: Sequence[int]) -> str:
    return f"{noun}{'s' if len(numbers) > 1 else ''} {listing(numbers)}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as lines of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def clip(text: str, limit: int = RECORD_CHARS) -> str:
    """One short line that any file can hold: control characters and lone surrogates are spelled out."""
    text = text[: limit + 1]
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def error_line(error: str | None, in_full: bool) -> str:
    """The last line of an error. Its message may quote a record, so an automatic card keeps only its type."""
    lines = (error or "").strip().splitlines()
    if not lines:
        return ""
    if in_full:
        return clip(lines[-1], 240)
    kind = lines[-1].partition(":")[0]
    return clip(kind) if kind.replace(".", "").isidentifier() else ""


def failure(noun: str, error: str | None, in_full: bool) -> str:
    line = error_line(error, in_full)
    return f"This {noun} failed: {line}" if line else f"This {noun} failed."


def name_of(step: StepInfo) -> str:
    """What to call a step's RDD in a sentence."""
    return f"`{clip(step.variable, 60)}`" if step.variable else f"the result of `{clip(step.operation, 60)}`"


def place(site: CallSite | None, cell_file: str | None) -> str:
    if site is None:
        return ""
    if site.file == cell_file:
        return f"line {site.line}"
    return f"{clip(host.file_label(site.file), 40)}, line {site.line}"


def code_of(site: CallSite | None) -> str:
    return clip(site.code.strip(), 160) if site else ""


def line_in_cell(site: CallSite | None, cell_file: str | None) -> Line | None:
    return {"number": site.line, "code": code_of(site)} if site and site.file == cell_file else None
