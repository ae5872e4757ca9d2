"""A program's cells, and what one engine made of each."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

EMBEDDED_ONLY = "embedded-only"  # a tag: not run on real Spark
ENGINE_DEPENDENT = "engine-dependent"  # a tag: run on both, and not compared
MAY_FAIL = "raises-exception"  # Jupyter's own tag


class Cell(NamedTuple):
    name: str  # "cell 3", "line 12"
    source: str
    tags: frozenset[str] = frozenset()


@dataclass
class Outcome:
    text: str = ""  # what it printed, and the plain text of its value
    error: str | None = None  # "ZeroDivisionError: division by zero"
    jobs: list[str] = field(default_factory=list)  # "collect(): 4 + 2 tasks"
    dataframes: bool = False


def statements(source: bytes, path: str) -> list[ast.stmt]:
    return ast.parse(source, path).body
