"""Judges whether the two engines agree on one cell."""

import builtins
import re
from typing import NamedTuple

from emberglass.verify.cells import EMBEDDED_ONLY, ENGINE_DEPENDENT, MAY_FAIL, Cell, Outcome

# What differs between any two runs, and says nothing about the program.
_NOISE = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in {
        r"^(CPU times|Wall time|Worker CPU time|Parallel speed-up|Emberglass): .*\n?": "",
        r"^.* per loop \(mean .*\n?": "",
        r"\b\w*RDD\[\d+\] at .*?:\d+": "<RDD>",
        r"<[\w.]*?(\w+) object at 0x[0-9a-fA-F]+>": r"<\1 object>",
        r" at 0x[0-9a-fA-F]+>": ">",
        r"[ \t\r]+$": "",
    }.items()
]


class Verdict(NamedTuple):
    cell: Cell
    results: str  # "same", "differ", "order differs", or why they were not compared
    stages: str
    result_sides: tuple[list[str], list[str]] | None = None  # embedded and Spark, where they differ
    stage_sides: tuple[list[str], list[str]] | None = None

    @property
    def disagrees(self) -> bool:
        return bool(self.result_sides or self.stage_sides)


def compare(cell: Cell, ours: Outcome | None, theirs: Outcome | None) -> Verdict:
    if ours is None or theirs is None:
        if EMBEDDED_ONLY in cell.tags and ours and ours.error and MAY_FAIL not in cell.tags:
            return Verdict(cell, "fails", "", (_lines(ours), ["(not run)"]))
        if EMBEDDED_ONLY in cell.tags:
            return Verdict(cell, "embedded only", "")
        ran = ["(ran)" if ours else "(not run)"], ["(ran)" if theirs else "(not run)"]
        return Verdict(cell, "not run", "", ran if ours or theirs else None)
    sides = _lines(ours), _lines(theirs)
    if bool(ours.error) != bool(theirs.error):
        return Verdict(cell, "one fails", "", sides)
    if ours.error and theirs.error:
        # Messages differ by design. A failure that nobody expected proves nothing, so it is shown.
        expected = MAY_FAIL in cell.tags and _cause(ours.error) == _cause(theirs.error)
        return Verdict(cell, "both fail", "", None if expected else sides)
    if ENGINE_DEPENDENT in cell.tags:
        return Verdict(cell, "not compared", "")
    # A check that needs a figure which real Spark does not report prints "?" there.
    unchecked = [i for i, (a, b) in enumerate(zip(*sides, strict=False)) if (a[:2], b[:2]) == ("✓ ", "? ")]
    for index in unchecked:
        sides[1][index] = sides[0][index]
    if sides[0] == sides[1]:
        results = "partly checked" if unchecked else "same" if sides[0] else ""
    else:
        results = "order differs" if _words(sides[0]) == _words(sides[1]) else "differ"
    verdict = Verdict(cell, results, "", None if sides[0] == sides[1] else sides)
    if ours.dataframes or theirs.dataframes:
        return verdict._replace(stages="DataFrames")
    if ours.jobs != theirs.jobs:
        return verdict._replace(stages="differ", stage_sides=(ours.jobs, theirs.jobs))
    return verdict._replace(stages="same" if ours.jobs else "")


def _lines(outcome: Outcome) -> list[str]:
    text = outcome.text
    for pattern, replacement in _NOISE:
        text = pattern.sub(replacement, text)
    return text.rstrip().splitlines() + (outcome.error or "").splitlines()[:1]


def _words(lines: list[str]) -> list[str]:
    """The innermost items, in a fixed order: pairs and rows stay whole."""
    items = (re.findall(r"\([^()]*\)|[^\[\]{}(),\s][^\[\]{}(),]*", line) for line in lines)
    return sorted(item.strip() for line in items for item in line)


def _cause(error: str) -> str:
    """The class of the exception, or of the one in the task. Spark's own errors differ between engines."""
    name = error.removeprefix("PythonException: ").partition(":")[0]
    return name if hasattr(builtins, name) else "Spark"
