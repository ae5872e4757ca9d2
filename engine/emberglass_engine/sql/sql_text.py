"""The little that has to be known about a SQL text without parsing it: its tables and its last clauses."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:``|[^`])*`|\w+|\S""", re.DOTALL
)
_ENDS_FROM = {"select", "where", "group", "having", "order", "limit", "window", "lateral", "values", "sort"}
_SHUFFLES = {"group", "join", "distinct", "over", "intersect", "except", "minus", "pivot", "exists"}
_SHUFFLES |= {"cluster", "distribute", "having"}


class Token(NamedTuple):
    text: str
    word: str  # lower case
    start: int
    depth: int  # of parentheses

    def replaced_in(self, source: str, by: str) -> str:
        return source[: self.start] + by + source[self.start + len(self.text) :]


class SqlText:
    def __init__(self, text: str) -> None:
        self.tokens: list[Token] = []
        depth = 0
        for match in _TOKEN.finditer(text):
            if not match[0].startswith(("--", "/*", ";")):
                depth -= match[0] == ")"
                self.tokens.append(Token(match[0], match[0].lower(), match.start(), depth))
                depth += match[0] == "("
        self.words = [token.word for token in self.tokens]
        self.text = text[: self.tokens[-1].start + len(self.tokens[-1].text)] if self.tokens else ""

    @property
    def is_query(self) -> bool:
        opens_as_query = self.words[:1] in (["select"], ["with"], ["values"], ["from"], ["table"], ["("])
        return opens_as_query and not (self.find("insert", "into") or self.find("insert", "overwrite"))

    def find(self, *words: str) -> Token | None:
        """Where these words last follow each other, outside all parentheses."""
        for index in reversed(range(len(self.words))):
            if self.tokens[index].depth == 0 and tuple(self.words[index : index + len(words)]) == words:
                return self.tokens[index]
        return None

    def tables(self) -> list[str]:
        """The one-part names that are read from, as they are spelled."""
        return [token.text.strip("`") for token in self.table_tokens()]

    def table_tokens(self) -> list[Token]:
        names, in_from = [], {0: False}
        for index, token in enumerate(self.tokens[:-1]):
            if token.word in ("from", "join", "table") or token.word in _ENDS_FROM:
                in_from[token.depth] = token.word not in _ENDS_FROM
            elif token.word == "(":
                in_from[token.depth + 1] = False
            if token.word in ("from", "join", "table", ",") and in_from.get(token.depth):
                name, after = self.tokens[index + 1], self.words[index + 2 : index + 3]
                if re.match(r"[\w`]", name.text) and after not in (["."], ["("]):
                    names.append(name)
        return names

    @property
    def shuffles(self) -> bool:
        """Whether rows may leave the order that they came in. In doubt they may."""
        pairs = set(zip(self.words, self.words[1:], strict=False))
        several = self.words.count("from") - self.words.count("union") > 1 or len(self.tables()) > 1
        only_union_all = all(second == "all" for first, second in pairs if first == "union")
        chained = ("in", "(") not in pairs and len(self.tables()) <= self.words.count("from")
        return bool(_SHUFFLES.intersection(self.words)) or not only_union_all or (several and not chained)

    def without_limit(self) -> tuple["SqlText", int | None]:
        if self.words[-2:-1] == ["limit"] and self.words[-1].isdecimal() and int(self.words[-1]) < 2**31:
            return SqlText(self.text[: self.tokens[-2].start]), int(self.words[-1])
        return self, None

    def sorted_further_by(self, keys: list[str]) -> str:
        """The text with more keys at the end of its last ORDER BY."""
        order = self.find("order", "by")
        clauses = (
            token.start
            for before, token in pairwise(self.tokens)
            # A column may be called so too.
            if token.word in ("limit", "offset") and not token.depth and before.word not in ("by", ",", ".")
        )
        end = min((start for start in clauses if order and start > order.start), default=len(self.text))
        return f"{self.text[:end]}\n, {', '.join(keys)} {self.text[end:]}"


def declared_ctes(text: SqlText) -> Iterator[tuple[int, Token]]:
    """Where the query of each ends, and its name."""
    for at, (before, name) in enumerate(pairwise(text.tokens), 1):
        if before.word in ("with", ",") and text.words[at + 1 : at + 2] in (["as"], ["("]):
            later = map(text.tokens.__getitem__, range(at + 1, len(text.tokens)))
            head = list(islice((token for token in later if token.depth <= name.depth), 5))
            head = head[2:] if text.words[at + 1] == "(" else head[:3]  # after its columns
            if [token.word for token in head] == ["as", "(", ")"]:
                yield head[-1].start, name


def with_ctes_as_declared(source: str) -> str:
    """Sail finds a CTE only by the upper and lower case that its WITH gave it."""
    if "with" not in source.lower():
        return source
    text = SqlText(source)
    declared = list(declared_ctes(text))
    for table in reversed(text.table_tokens()):
        for end, name in reversed(declared):
            if end < table.start and name.word.strip("`") == table.word.strip("`"):
                source = table.replaced_in(source, name.text)
                break
    return source
