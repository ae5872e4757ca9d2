"""The table that `emberglass verify` prints."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from emberglass.verify.compare import Verdict
from emberglass.views.wording import clip, count

_SHOWN_DIFFERENCES, _WIDTH = 3, 90


def lines(verdicts: Sequence[Verdict]) -> Iterator[str]:
    width = max(len(verdict.cell.name) for verdict in verdicts)
    yield f"  {'':{width}}  {'Results':14} {'Stages':11} Code"
    for verdict in verdicts:
        cell, mark = verdict.cell, "!" if verdict.disagrees else " "
        code = next(
            (line for line in cell.source.splitlines() if line.strip() and line[0] not in "#%"), cell.source
        )
        columns = f"{verdict.results or '-':14} {verdict.stages or '-':11}"
        yield f"{mark} {cell.name:{width}}  {columns} {clip(code.strip().partition(chr(10))[0], 50)}"
        for sides in filter(None, (verdict.result_sides, verdict.stage_sides)):
            yield from _differences(*sides)
    yield ""
    yield from _summary(verdicts)


def _differences(ours: list[str], theirs: list[str]) -> Iterator[str]:
    pairs = list(zip_longest(ours, theirs, fillvalue="(nothing)"))
    different = [pair for pair in pairs if pair[0] != pair[1]] or pairs[-1:]
    for pair in different[:_SHOWN_DIFFERENCES]:
        common = next((i for i, (a, b) in enumerate(zip_longest(*pair)) if a != b), 0)
        start = common - 20 if common > _WIDTH - 20 else 0
        for name, line in zip(("embedded:", "Spark:"), pair, strict=True):
            yield f"      {name:9} {'...' * bool(start)}{clip(line[start:], _WIDTH)}"
    if len(different) > _SHOWN_DIFFERENCES:
        yield f"      and {count(len(different) - _SHOWN_DIFFERENCES, 'more line')}"


def _summary(verdicts: Sequence[Verdict]) -> Iterator[str]:
    noun = "statement" if verdicts[0].cell.name.startswith("line") else "cell"
    failing = sum(verdict.disagrees and verdict.results in ("both fail", "fails") for verdict in verdicts)
    differing = sum(verdict.disagrees for verdict in verdicts) - failing
    left_out = sum(verdict.results in ("embedded only", "not run", "not compared") for verdict in verdicts)
    if differing:
        yield f"The engines differ in {differing} of {count(len(verdicts), noun)}."
    if failing:
        yield f"{count(failing, noun)} did not succeed on either engine."
    if not differing and not failing:
        rest = f" The other {left_out} could not be compared." if left_out else ""
        agreed = count(len(verdicts) - left_out, noun)
        yield f"The engines agree on {agreed if left_out else f'all {agreed}'}.{rest}"
    if any(verdict.stages == "DataFrames" for verdict in verdicts):
        yield "Stages of DataFrames are not compared: on the embedded engine they are Sail's."
