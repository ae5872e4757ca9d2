"""The table of grades, one row for each submission, as a CSV file that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from emberglass.course.grading.submission import Report
from emberglass.views.wording import clip

# Where the list separator is a semicolon, a spreadsheet starts a new cell there, whatever the quotes say.
_FORMULA = re.compile(
    r'(^|;)(?=[\s"]*[-=+@\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}'
    r"\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH COMMERCIAL AT}])"
)
_MESSAGE_CHARS = 400


def as_text(text: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    return _FORMULA.sub(r"\1'", clip(" ".join(text.split()), 4000))


class Sheet:
    def __init__(self, file: TextIO, exercises: Sequence[str]) -> None:
        """Each exercise has a column, which stays empty for the notebooks of other lessons."""
        self._file, self._writer, self._exercises = file, csv.writer(file), exercises
        self._write("submission", "assignment", "passed", "out of", *exercises, "feedback", "notes")

    def add(self, name: str, assignment: str | None, report: Report) -> None:
        statuses = [
            report.verdicts[each].status if each in report.verdicts else "" for each in self._exercises
        ]
        feedback = [
            f"{exercise}: {verdict.message[:_MESSAGE_CHARS]}"
            for exercise, verdict in report.verdicts.items()
            if verdict.message
        ]
        summary = name, Path(assignment or "").name, str(report.passed), str(len(report.verdicts))
        self._write(*summary, *statuses, " | ".join(feedback), " | ".join(report.notes))

    def _write(self, *row: str) -> None:
        self._writer.writerow(map(as_text, row))
        # What has been graded survives an interrupt.
        self._file.flush()
