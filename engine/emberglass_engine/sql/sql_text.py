"""The little that has to be known about a SQL text without parsing it: its tables and its last clauses."""

import re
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
        names, in_from = [], {0: False}
        for index, token in enumerate(self.tokens[:-1]):
            if token.word in ("from", "join", "table") or token.word in _ENDS_FROM:
                in_from[token.depth] = token.word not in _ENDS_FROM
            elif token.word == "(":
                in_from[token.depth + 1] = False
            if token.word in ("from", "join", "table", ",") and in_from.get(token.depth):
                name, after = self.tokens[index + 1].text, self.words[index + 2 : index + 3]
                if re.match(r"[\w`]", name) and after not in (["."], ["("]):
                    names.append(name.strip("`"))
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
        end = min((t.start for t in (self.find("limit"), self.find("offset")) if t), default=len(self.text))
        return f"{self.text[:end]}\n, {', '.join(keys)} {self.text[end:]}"
