"""Spark's SQL as sqlglot reads it, but with every function left as the call that the user wrote."""

from itertools import pairwise
from typing import Any, ClassVar

import regex
from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.generators.spark import SparkGenerator
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

from emberglass_engine.sql.rewrites.tree import words

_BEFORE_A_SIGN = regex.compile(r"[\d.]+[eE]\d+(?=[-+])")
# Spark reserves few words, so these may name a column, a table or a function.
_ALSO_NAMES = words("""
    ALTER CREATE DESCRIBE DROP FETCH GLOB GRANT ILIKE LIKE LIMIT LOCK NOTNULL OFFSET PARTITION QUALIFY
    RETURNING REVOKE RLIKE ROLLBACK UNCACHE WINDOW XOR
""")
_BEFORE_A_NAME = words("""
    SELECT DISTINCT FROM JOIN ON WHERE HAVING GROUP_BY ORDER_BY PARTITION_BY COMMA L_PAREN AND OR CASE WHEN
    THEN ELSE BETWEEN PLUS DASH STAR SLASH MOD EQ NEQ LT LTE GT GTE DPIPE
""")
_SPECIAL_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "POSITION", "OVERLAY")


class AsWritten(Spark):
    class Tokenizer(Spark.Tokenizer):
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']
        KEYWORDS: ClassVar = {**Spark.Tokenizer.KEYWORDS, "VOID": TokenType.VOID}

    class Parser(SparkParser):
        STRICT_CAST = True
        ARRAY_CONSTRUCTORS: ClassVar = {}  # or array(1, 2)[0] and list[0] are read as array(0)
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

        def _parse_lateral(self) -> Any:
            # The AS before a LATERAL VIEW's columns may be left out.
            lateral = super()._parse_lateral()
            is_name = self._curr and self._curr.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
            if lateral and lateral.args.get("view") and is_name and not lateral.args["alias"].columns:
                lateral.args["alias"].set("columns", self._parse_csv(self._parse_id_var))
            return lateral

        def _parse_substring(self) -> Any:
            name = self._tokens[self._index - 2].text.lower()
            substring = super()._parse_substring()
            substring.meta["name"] = name
            return substring

    class Generator(SparkGenerator):
        TYPE_MAPPING: ClassVar = {**SparkGenerator.TYPE_MAPPING, exp.DType.TIME: "TIME"}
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
    for token in tokens:
        # sqlglot takes 1e9+1 for one number.
        if token.token_type == TokenType.NUMBER and (number := _BEFORE_A_SIGN.match(token.text)):
            end = token.start + number.end()
            spaced = f"{text[tokens[0].start : end]} {text[end:]}"
            return parse(tokenize(spaced), spaced)
    for before, token in pairwise(tokens):
        if token.token_type.name in _ALSO_NAMES and before.token_type.name in _BEFORE_A_NAME:
            token.token_type = TokenType.VAR
    try:
        statements = DIALECT.parser().parse(tokens, text)
    except SqlglotError:
        return None
    statements = [each for each in statements if each and not isinstance(each, exp.Semicolon)]
    return statements[0] if len(statements) == 1 else None


def where_unreadable(text: str) -> str:
    """For a message, such as " near `>>> 1`". Empty if sqlglot does not say."""
    try:
        DIALECT.parse(text)
    except SqlglotError as error:
        for place in getattr(error, "errors", ()):
            return f" near `{place['start_context'][-20:]}{place['highlight']}{place['end_context'][:20]}`"
    return ""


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
