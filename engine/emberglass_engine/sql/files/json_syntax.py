"""JSON text becomes Python values, with the liberties that Spark allows.

Numbers keep their spelling, since a string column shows them as they were written.
"""

import json
import json.decoder
import json.scanner
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from emberglass_engine.sql.files.options import Options

WHITESPACE = " \t\r\n"
_TOKEN = re.compile(
    r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | /\*.*?\*/ | //[^\n]* | [\w$@\#*+.-]++(\s*:)? """,
    re.S | re.X,
)
_INFINITY = {"+INF": "Infinity", "+Infinity": "Infinity", "-INF": "-Infinity"}


class Whole(str):
    """A number with no fraction or exponent."""


class Fraction(str):
    """Any other number."""


class Object(list[tuple[str, Any]]):
    """An object's members in order. A name may come twice."""

    source: str | None = None


class Array(list[Any]):
    source: str | None = None


@dataclass(frozen=True)
class Syntax:
    comments: bool = False
    bare_names: bool = False
    single_quotes: bool = True
    leading_zeros: bool = False
    any_escape: bool = False
    control_characters: bool = False
    non_numbers: bool = True

    @classmethod
    def of(cls, options: Options) -> "Syntax":
        return cls(
            options.flag("allowComments"),
            options.flag("allowUnquotedFieldNames"),
            options.flag("allowSingleQuotes", True),
            options.flag("allowNumericLeadingZeros") or options.flag("allowNumericLeadingZero"),
            options.flag("allowBackslashEscapingAnyCharacter"),
            options.flag("allowUnquotedControlChars"),
            options.flag("allowNonNumericNumbers", True),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def parse(self, text: str, keep_source: bool = False) -> tuple[Any, str]:
        """The first value, and the text after it, which Spark ignores. ValueError if it is not JSON."""
        decoder = self._source_keeper if keep_source else self._decoder
        try:
            try:
                value, end = decoder.raw_decode(text := text.lstrip(WHITESPACE))
            except ValueError:
                value, end = decoder.raw_decode(text := _TOKEN.sub(self._standard, text).lstrip(WHITESPACE))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        return value, text[end:]

    @cached_property
    def _decoder(self) -> json.JSONDecoder:
        return self._new_decoder()

    @cached_property
    def _source_keeper(self) -> json.JSONDecoder:
        """Several times slower, and so used only when an object or array must become a string."""

        def keeping(parse: Callable[..., tuple[Any, int]], kind: type[Object | Array]) -> Any:
            def parse_and_keep(place: tuple[str, int], *rest: Any) -> tuple[Any, int]:
                items, end = parse(place, *rest)
                value = kind(items)
                value.source = place[0][place[1] - 1 : end]
                return value, end

            return parse_and_keep

        decoder: Any = self._new_decoder()
        decoder.parse_object = keeping(decoder.parse_object, Object)
        decoder.parse_array = keeping(decoder.parse_array, Array)
        decoder.scan_once = vars(json.scanner)["py_make_scanner"](decoder)
        return decoder  # type: ignore[no-any-return]

    def _new_decoder(self) -> json.JSONDecoder:
        return json.JSONDecoder(
            object_pairs_hook=Object,
            parse_int=Whole,
            parse_float=Fraction,
            parse_constant=self._constant,
            strict=not self.control_characters,
        )

    def _constant(self, word: str) -> Fraction:
        if not self.non_numbers:
            raise ValueError(f"{word} is not a number")
        return Fraction(word)

    def _standard(self, found: re.Match[str]) -> str:
        """A token in standard JSON's spelling, if its own is allowed."""
        token = found[0]
        if token[0] == '"' or (token[0] == "'" and self.single_quotes):
            return '"' + re.sub(r'\\.|"', self._standard_escape, token[1:-1], flags=re.S) + '"'
        if token[0] == "/":
            return " " if self.comments else token
        if found[1]:
            return f'"{token.removesuffix(found[1])}":' if self.bare_names else token
        return _INFINITY.get(token, re.sub(r"^(-?)0+(?=\d)", r"\1", token) if self.leading_zeros else token)

    def _standard_escape(self, found: re.Match[str]) -> str:
        character = found[0][-1]
        if character == '"':
            return '\\"'
        needless = character not in "\\/bfnrtu" and (
            self.any_escape or (character == "'" and self.single_quotes)
        )
        return character if needless else found[0]
