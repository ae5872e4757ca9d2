"""Functions of text."""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites import java
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import in_python, rule
from emberglass_engine.sql.rewrites.tree import (
    INT,
    STRING,
    Expr,
    call,
    failure,
    for_each,
    lit,
    null,
    once,
    when,
)

# The letters that start a word as one letter other than their capital. All come before U+2000.
_OWN_TITLE = "".join(c for c in map(chr, range(0x2000)) if len(c.title()) == 1 and c.title() != c.upper())
_THEIR_TITLES = "".join(map(str.title, _OWN_TITLE))


@rule("initcap")
def initcap(node: Expr, text: Expr) -> Expr:
    """Only a space starts a word."""

    def capitalised(word: Expr) -> Expr:
        first = call("left", word, 1)
        rest = call("substr", call("lower", word), call("length", call("lower", first)) + 1)
        return call("concat", _title(first), rest)

    words = call("split", text, " ").typed(T.ArrayType(STRING))
    return call("array_join", for_each(words, capitalised), " ").typed(STRING)


def _title(letter: Expr) -> Expr:
    """At the start of a word, ß is Ss and ǆ is ǅ."""
    capital = call("upper", letter)
    rest = call("translate", call("lower", call("substr", capital, 2)), "ιn", "\u0345N")  # noqa: RUF001
    return when(
        *(letter < "ß", capital),
        *(call("contains", _OWN_TITLE, letter), call("translate", letter, _OWN_TITLE, _THEIR_TITLES)),
        call("concat", call("left", capital, 1), rest),
    )


def _is_natural(number: Expr) -> bool:
    return type(number.value) is int and number.value >= 0


@rule("substring", "substr")
def substring(node: Expr, text: Expr, start: Expr, length: Expr) -> Expr | None:
    """A start before the text's own uses up some of the length."""
    if (_is_natural(start) and _is_natural(length)) or text.type != STRING:
        return None

    def cut(whole: Expr) -> Expr:
        offset = call("length", whole) + start
        wanted = (
            length if _is_natural(start) else length + when((start < 0) & (offset < 0), offset.cast(INT), 0)
        )
        return node.with_args(whole, start, _not_negative(wanted))

    return once(text, cut).typed(STRING)


def _not_negative(number: Expr) -> Expr:
    return once(number.cast(INT), lambda n: when(n < 0, 0, n))


@rule("left", "right")
def end_of_text(node: Expr, text: Expr, length: Expr) -> Expr | None:
    return None if _is_natural(length) else node.with_args(text, _not_negative(length))


@rule("concat_ws")
def join_arrays_of_any_type(node: Expr, *args: Expr) -> Expr:
    return node.with_args(
        *(convert(arg, T.ArrayType(STRING)) if arg.is_a(T.ArrayType) else arg for arg in args)
    )


@rule("array_join")
def join_any_type(node: Expr, array: Expr, *rest: Expr) -> Expr:
    return node.with_args(convert(array, T.ArrayType(STRING)), *rest)


@rule("locate", "position")
def locate(node: Expr, part: Expr, text: Expr, start: Expr) -> Expr | None:
    return (
        None
        if start.value
        else once(text, lambda x: when(call("isnotnull", x), node.with_args(part, x, start)))
    )


@rule("chr", "char")
def character(node: Expr, code: Expr) -> Expr:
    return once(code, lambda n: when(n < 0, "", node.with_args(call("%", n, 256))))


@rule("base64")
def in_lines(node: Expr, value: Expr) -> Expr:
    lines = call("regexp_extract_all", node, ".{1,76}", 0)
    return call("array_join", lines, "\r\n").typed(STRING)


@rule("parse_url", "try_parse_url")
def parse_url(node: Expr, url: Expr, *rest: Expr) -> Expr:
    """Java takes no address that has a space or the like in it."""

    def parsed(x: Expr) -> Expr:
        error = failure(call("concat", "[INVALID_URL] This is not a valid URL: ", x), STRING)
        invalid = null(STRING) if node.op == "try_parse_url" else error
        return when(call("rlike", x, r'[\s"<>\\^`{|}]'), invalid, node.with_args(x, *rest))

    return once(url, parsed).typed(STRING)


@rule("collation")
def collation(node: Expr, text: Expr) -> Expr | None:
    """Sail has only the default one."""
    return lit("SYSTEM.BUILTIN.UTF8_BINARY") if text.type == STRING else None


@rule("conv")
def conv(node: Expr, text: Expr, source: Expr, target: Expr) -> Expr:
    return in_python(java.conv, STRING, text, source, target)


@rule("reverse")
def reverse(node: Expr, value: Expr) -> Expr | None:
    return in_python(java.reverse_bytes, T.BinaryType(), value) if value.is_a(T.BinaryType) else None


@rule("current_catalog")
def current_catalog(node: Expr) -> Expr:
    return lit("spark_catalog")


@rule("uuid")
def without_seed(node: Expr, *args: Expr) -> Expr:
    """The client adds a seed, which Sail does not take."""
    return node.with_args()


@rule("from_csv")
def plain_text_for_csv(node: Expr, text: Expr, *rest: Expr) -> Expr | None:
    """Sail refuses the form of string that left() and its kin return."""
    return node.with_args(text.cast(STRING), *rest) if text.op != "COLUMN" else None
