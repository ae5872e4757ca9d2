"""Regular expressions run in Sail when its engine can do as Java's does, and in Python otherwise."""

from collections.abc import Callable
from typing import Any

from pyspark.errors import IllegalArgumentException
from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import java, java_regex
from emberglass_engine.sql.rewrites.rules.table import in_python, rule
from emberglass_engine.sql.rewrites.tree import BOOLEAN, INT, STRING, Expr, call, lit, once, when

_WORDS = T.ArrayType(STRING)
_ONE, _NO_LIMIT = lit(1), lit(-1)


def _either(
    native: Callable[[Expr, str], Expr] | None,
    function: Callable[..., Any],
    returns: T.DataType,
    text: Expr,
    pattern: Expr,
    *rest: Expr,
) -> Expr:
    def slow(subject: Expr) -> Expr:
        return in_python(function, returns, subject, pattern, *rest)

    if not isinstance(pattern.value, str):
        return slow(text)
    _valid(java_regex.compiled, pattern.value)
    translation = java_regex.Translation(pattern.value)
    rust = translation.rust
    repeats = function in (java.regexp_replace, java.regexp_extract_all, java.split)
    if native is None or rust is None or (repeats and java_regex.can_match_nothing(pattern.value)):
        return slow(text)
    if not translation.minds_line_end:
        return native(text, rust)
    ends_line = f"[{java_regex.LINE_ENDS}]$"
    return once(text, lambda x: when(call("rlike", x, ends_line), slow(x), native(x, rust).cast(returns)))


def _valid(parse: Callable[[str], Any], text: str) -> Any:
    try:
        return parse(text)
    except ValueError as error:
        raise IllegalArgumentException(str(error)) from None


def _natively(node: Expr, *rest: Any) -> Callable[[Expr, str], Expr]:
    def native(text: Expr, rust: str) -> Expr:
        pattern = node.args[1] if rust == node.args[1].value else lit(rust)
        return node.with_args(text, pattern, *(map(lit, rest) if rest else node.args[2:]))

    return native


@rule("rlike", "regexp", "regexp_like")
def rlike(node: Expr, text: Expr, pattern: Expr) -> Expr:
    return _either(_natively(node), java.rlike, BOOLEAN, text, pattern)


@rule("regexp_replace")
def regexp_replace(node: Expr, text: Expr, pattern: Expr, replacement: Expr, position: Expr = _ONE) -> Expr:
    native = None
    if isinstance(replacement.value, str) and position.value == 1:
        pieces = _valid(java_regex.replacement_pieces, replacement.value)
        groups = _valid(java_regex.compiled, pattern.value).groups if isinstance(pattern.value, str) else 9
        if any(type(piece) is int and piece > groups for _, piece in pieces):
            raise IllegalArgumentException(
                f"The replacement {replacement.value!r} names a group that the pattern lacks. "
                "Write a plain $ as \\$."
            )
        rust = "".join(
            f"${{{piece}}}" if is_group else piece.replace("$", "$$") for is_group, piece in pieces
        )
        # Sail reads \1 as a group, and has no way to escape it.
        if "\\" not in rust:
            native = _natively(node, replacement if rust == replacement.value else rust)
    return _either(native, java.regexp_replace, STRING, text, pattern, replacement, position)


@rule("regexp_extract")
def regexp_extract(node: Expr, text: Expr, pattern: Expr, group: Expr = _ONE) -> Expr:
    return _either(_natively(node), java.regexp_extract, STRING, text, pattern, group)


@rule("regexp_extract_all")
def regexp_extract_all(node: Expr, text: Expr, pattern: Expr, group: Expr = _ONE) -> Expr:
    return _either(_natively(node), java.regexp_extract_all, _WORDS, text, pattern, group)


@rule("regexp_count")
def regexp_count(node: Expr, text: Expr, pattern: Expr) -> Expr:
    found = regexp_extract_all(call("regexp_extract_all", text, pattern, 0), text, pattern, lit(0))
    return call("array_size", found).cast(INT)


@rule("regexp_substr")
def regexp_substr(node: Expr, text: Expr, pattern: Expr) -> Expr:
    return call("nullif", regexp_extract(call("regexp_extract", text, pattern, 0), text, pattern, lit(0)), "")


@rule("regexp_instr")
def regexp_instr(node: Expr, text: Expr, pattern: Expr, *_group: Expr) -> Expr:
    return _either(None, java.regexp_instr, INT, text, pattern)


@rule("split")
def split(node: Expr, text: Expr, pattern: Expr, limit: Expr = _NO_LIMIT) -> Expr:
    return _either(_natively(node), java.split, _WORDS, text, pattern, limit)
