"""Spark's SQL as sqlglot reads it, but with every function left as the call that the user wrote."""

from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.generators.spark import SparkGenerator
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

_SPECIAL_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "POSITION", "OVERLAY")


class AsWritten(Spark):
    class Tokenizer(Spark.Tokenizer):
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']

    class Parser(SparkParser):
        STRICT_CAST = True
        FUNCTIONS: ClassVar = {}
        EXTRACT_FUNCTIONS: ClassVar = {}
        FUNCTION_PARSERS: ClassVar = {name: SparkParser.FUNCTION_PARSERS[name] for name in _SPECIAL_SYNTAX}
        NO_PAREN_FUNCTION_PARSERS: ClassVar = {
            name: SparkParser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("CASE", "ANY")
        }

        def _parse_cast(self, *args: Any, **kwargs: Any) -> Any:
            # The tree is the same for CAST(1 AS BIGINT) and 1L, but their names are not.
            cast = super()._parse_cast(*args, **kwargs)
            cast.meta["spelled_out"] = True
            return cast

        def _parse_substring(self) -> Any:
            name = self._tokens[self._index - 2].text.lower()
            substring = super()._parse_substring()
            substring.meta["name"] = name
            return substring

    class Generator(SparkGenerator):
        TRANSFORMS: ClassVar = {
            kind: transform for kind, transform in SparkGenerator.TRANSFORMS.items() if kind is not exp.Select
        }


DIALECT = AsWritten()


def tokenize(text: str) -> list[Token]:
    """No tokens for text that cannot be read: Sail will say what is wrong with it."""
    try:
        return DIALECT.tokenize(text)
    except SqlglotError:
        return []


def parse(tokens: list[Token], text: str) -> Any:
    try:
        statements = DIALECT.parser().parse(tokens, text)
    except SqlglotError:
        return None
    return statements[0] if len(statements) == 1 else None


def has_doubled_quote(tokens: list[Token], text: str) -> bool:
    """Spark reads 'it''s' as one text with a quote in it, and Sail as two without."""
    return any(
        token.token_type == TokenType.STRING and text[token.end] * 2 in text[token.start + 1 : token.end]
        for token in tokens
    )


def generate(node: Any) -> str:
    return str(
        DIALECT.generate(node, comments=False, normalize_functions=False, unsupported_level=ErrorLevel.IGNORE)
    )


def verbatim(text: str) -> Any:
    return exp.Var(this=text)
