"""Java's regular expressions, which are Spark's, in the syntax of Sail's engine (Rust's) or of Python's."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex

LINE_ENDS = r"\n\r\x85\u2028\u2029"

_TOKEN = regex.compile(
    r"""(?sx) \\Q .*? (?:\\E|\Z) | \\[pP] (?:\{[^}]*\}|.) | \\k<\w+> | \\x\{\w+\} | \\0[0-7]{1,3} | \\.
    | \(\?<?[=!] | \(\?> | \(\?<\w+> | \(\?[a-zA-Z-]*[:)] | \[\^?\]? | (?:[*+?]|\{\d+,?\d*\})\+ | . """
)
# Java's classes are ASCII unless the pattern says (?U).
_CLASSES = {
    "d": "0-9",
    "w": "a-zA-Z0-9_",
    "s": r" \t\n\x0B\f\r",
    "h": r" \t\xA0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "v": r"\x0B\f" + LINE_ENDS,
}
_PROPERTIES = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E",
    "Graph": r"\x21-\x7E",
    "Print": r"\x20-\x7E",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1F\x7F",
    "XDigit": "0-9a-fA-F",
    "Space": _CLASSES["s"],
    "ASCII": r"\x00-\x7F",
}
_END = rf"(?=(?:\r\n|[{LINE_ENDS}])?\Z)"


class Translation:
    """`python` is the pattern for the regex package. `rust` is Sail's, or None if it has no equal.

    Java's `$` also matches before a last line break, so with `minds_line_end` the Rust pattern is right
    only for text that does not end in one.
    """

    def __init__(self, pattern: str) -> None:
        self.minds_line_end = False
        self._flags, self._depth, self._needs_python = "", 0, False
        self._previous = ""
        pairs = [self._translate(token) for token in _TOKEN.findall(pattern)]
        self.python = "".join(python for python, _ in pairs)
        self.rust = None if self._needs_python else "".join(rust for _, rust in pairs)

    def _translate(self, token: str) -> tuple[str, str]:
        if not self._depth and token in ("$", r"\Z") and "m" not in self._flags:
            self.minds_line_end = True
            return _END, "$"
        if token == r"\z":
            return r"\Z", token
        same = self._escape(token) if token[0] == "\\" else self._plain(token)
        self._previous = same
        return same, same

    def _escape(self, token: str) -> str:
        letter = token[1:2]
        if letter == "Q":
            return "".join(map(literal, token[2:].removesuffix(r"\E")))
        if letter.lower() == "p":
            name = token[2:].strip("{}")
            if name not in _PROPERTIES or "U" in self._flags:
                self._needs_python |= name.startswith("In")
                return rf"\{letter}{{{name.removeprefix('Is')}}}"
            return f"[{'^' * letter.isupper()}{_PROPERTIES[name]}]"
        if letter.lower() in _CLASSES and "U" not in self._flags:
            return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
        if letter == "R":
            return rf"(?:\r\n|[{_CLASSES['v']}])"
        if letter == "0" or token.startswith(r"\x{"):
            return literal(chr(int(token[2:], 8) if letter == "0" else int(token[3:-1], 16)))
        if letter == "e":
            return r"\x1B"
        self._needs_python |= letter in "123456789kGX"
        if letter == "k":
            return f"(?P={token[3:-1]})"
        return token if letter.isascii() and letter.isalnum() else literal(letter)

    def _plain(self, token: str) -> str:
        if token[0] == "[":
            self._depth += 1
            return token.replace("]", r"\]")
        if self._depth:
            self._depth -= token == "]"
            # These mean something to the other two engines when they are doubled.
            is_plain_hyphen = token == "-" and self._previous in ("-", "[", "[^")
            return literal(token) if token in "|~" or is_plain_hyphen else token
        if not token.isascii() and "i" in self._flags and "u" not in self._flags.lower():
            return f"(?-i:{token})"
        if token == ".":
            return token if "s" in self._flags else f"[^{LINE_ENDS}]"
        if flags := regex.fullmatch(r"\(\?([a-zA-Z]*)(-[a-zA-Z]+)?([:)])", token):
            self._flags += flags[1]
            kept = regex.sub("[Uud]", "", flags[1]) + (flags[2] or "")
            return f"(?{kept}{flags[3]}" if kept or flags[3] == ":" else ""
        is_possessive = len(token) > 1 and token[-1] == "+"
        self._needs_python |= is_possessive or token in ("(?=", "(?!", "(?<=", "(?<!", "(?>")
        return token


def literal(character: str) -> str:
    return rf"\x{ord(character):02X}" if character.isascii() and not character.isalnum() else character


@lru_cache(maxsize=256)
def compiled(pattern: str) -> "regex.Pattern[str]":
    try:
        return regex.compile(Translation(pattern).python, regex.V1)
    except regex.error as error:
        raise ValueError(f"{pattern!r} is not a valid regular expression: {error}.") from None


def can_match_nothing(pattern: str) -> bool:
    """Engines disagree about where to go on after a match of no characters."""
    without_anchors = regex.sub(
        r"(\[\^|\\[^bBAZz])|[$^]|\\[bBAZz]", lambda found: found[1] or "(?:)", pattern
    )
    return compiled(without_anchors).fullmatch("") is not None


def matches(pattern: str, text: str, start: int = 0) -> Iterator["regex.Match[str]"]:
    search = compiled(pattern).search
    while start <= len(text) and (match := search(text, start)):
        yield match
        start = match.end() + (match.end() == match.start())


@lru_cache(maxsize=256)
def replacement_pieces(replacement: str) -> list[tuple[bool, Any]]:
    """Each piece is (True, a group's number or name) or (False, text)."""
    pieces: list[tuple[bool, Any]] = []
    for piece in regex.finditer(r"(?s)\$(\d)|\$\{(\w+)\}|\\(.)|([^$\\]+)|.", replacement):
        if piece.lastindex is None:
            raise ValueError(
                f"In the replacement {replacement!r}, a plain {piece[0]} needs a backslash before it."
            )
        text = piece[piece.lastindex]
        pieces.append((piece.lastindex <= 2, int(text) if piece.lastindex == 1 else text))
    return pieces
