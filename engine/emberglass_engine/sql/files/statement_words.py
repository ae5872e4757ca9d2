"""Takes a SQL statement apart: its words, lists, options and quoted texts."""

import re

from pyspark.errors import AnalysisException

from emberglass_engine.sql.sql_text import SqlText


class Words:
    """A cursor over a statement's tokens."""

    def __init__(self, source: str) -> None:
        self.source, self.sql, self.at = source, SqlText(source), 0

    def peek(self, ahead: int = 0) -> str:
        return "".join(self.sql.words[self.at + ahead : self.at + ahead + 1])

    def take(self, *words: str) -> bool:
        found = tuple(self.sql.words[self.at : self.at + len(words)]) == words
        self.at += len(words) * found
        return found

    def next(self) -> str:
        if not self.peek():
            raise AnalysisException(
                f"[PARSE_SYNTAX_ERROR] The statement ends too early: {self.source.strip()}"
            )
        self.at += 1
        return self.sql.tokens[self.at - 1].text

    def name(self) -> str:
        name = self.next()
        while self.take("."):
            name += "." + self.next()
        return name

    def group(self) -> str | None:
        """The text within the parentheses that come next, if any do."""
        if self.peek() != "(":
            return None
        opening = self.sql.tokens[self.at]
        while self.next() != ")" or self.sql.tokens[self.at - 1].depth > opening.depth:
            pass
        return self.source[opening.start + 1 : self.sql.tokens[self.at - 1].start]

    def rest(self) -> str:
        self.next()
        return self.sql.text[self.sql.tokens[self.at - 1].start :]


def items_in(text: str | None) -> list[str]:
    """The parts of a list that is separated by commas."""
    commas = [token.start for token in SqlText(text or "").tokens if token.text == "," and not token.depth]
    spans = zip([-1, *commas], [*commas, None], strict=True)
    return [part for start, end in spans if (part := (text or "")[start + 1 : end].strip())]


def pairs_in(text: str | None) -> dict[str, str | None]:
    """key 'value' or key = 'value', several times. The values are SQL text."""
    pairs = {}
    for item in items_in(text):
        words = Words(item)
        key = unquoted(words.name())
        words.take("=")
        pairs[key] = words.rest() if words.peek() else None
    return pairs


def options_in(text: str | None) -> dict[str, str | None]:
    return {key: value and unquoted(value) for key, value in pairs_in(text).items()}


def unquoted(text: str) -> str:
    if text.startswith("`"):
        return text[1:-1].replace("``", "`")
    if not text.startswith(("'", '"')):
        return text
    spelled = {"t": "\t", "n": "\n", "r": "\r", "0": "\0"}

    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else spelled.get(found[1], found[1])

    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", character, text[1:-1])
