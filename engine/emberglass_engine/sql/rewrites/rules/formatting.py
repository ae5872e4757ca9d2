"""Values printed by a template, or as CSV."""

import regex
from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.rounding import round_half
from emberglass_engine.sql.rewrites.rules.table import mismatch, rule
from emberglass_engine.sql.rewrites.tree import STRING, Expr, call, is_repeatable, lit, once, when

_FORMAT = regex.compile(
    r"%(?:(?<number>[1-9]\d*)\$)?(?<rest>[-#+ 0,(]*\d*(?:\.(?<places>\d+))?(?<letter>[a-zA-Z%]))"
)


@rule("format_string", "printf")
def format_string(node: Expr, template: Expr, *args: Expr) -> Expr | None:
    """Each format gets an argument of its own, as `%1$s` and `%1$.2f` need it in different forms."""
    if any(arg.is_a(T.ArrayType, T.MapType, T.StructType) for arg in args):
        raise needs_real_spark(f"{node.op} of an array, map or struct that is not first cast to a string")
    if not isinstance(template.value, str) or "%<" in template.value:
        if any(arg.is_a(T.FractionalType, T.BooleanType) for arg in args):
            raise needs_real_spark(
                f"{node.op} of a fraction or boolean, with %< or a template from a column,"
            )
        return None
    formats = [each for each in _FORMAT.finditer(template.value) if each["letter"] not in "%n"]
    following = iter(range(len(formats)))
    places = [int(each["number"]) - 1 if each["number"] else next(following) for each in formats]
    if any(at >= len(args) or (places.count(at) > 1 and not is_repeatable(args[at])) for at in places):
        return None
    printed = (_printable(node, args[at], each) for at, each in zip(places, formats, strict=True))
    in_turn = _FORMAT.sub(r"%\g<rest>", template.value)
    return node.with_args(template if in_turn == template.value else lit(in_turn), *printed)


def _printable(node: Expr, value: Expr, form: "regex.Match[str]") -> Expr:
    if value.is_a(T.DecimalType) and form["letter"] in "feEgG":
        raise mismatch(f"{node.op} cannot print a decimal with %{form['letter']}. Cast it to double first.")
    if value.is_a(T.FractionalType, T.BooleanType) and form["letter"] in "sS":
        return convert(value, STRING)
    if value.is_a(*FLOATING) and form["letter"] == "f":
        digits = lit(int(form["places"] or 6))
        return round_half(call("round"), value, digits) or call("round", value, digits)
    return value


@rule("format_number")
def format_decimal(node: Expr, number: Expr, places: Expr) -> Expr | None:
    rounded = round_half(call("bround"), number, places) if number.is_a(T.DecimalType) else None
    return node.with_args(rounded, places) if rounded else None


@rule("to_csv")
def to_csv(node: Expr, row: Expr, *options: Expr) -> Expr | None:
    kind = row.type
    if not isinstance(kind, T.StructType) or not any(isinstance(each.dataType, FLOATING) for each in kind):
        return None

    def printed(x: Expr) -> Expr:
        cells = [convert(x[name], STRING) if x[name].is_a(*FLOATING) else x[name] for name in kind.names]
        return when(call("isnotnull", x), node.with_args(call("struct", *cells), *options))

    return once(row, printed)


@rule("schema_of_csv")
def schema_of_csv(node: Expr, line: Expr, *options: Expr) -> Expr | None:
    """Quotes do not make a number a text."""
    if not isinstance(line.value, str):
        return None
    return node.with_args(
        lit(regex.sub(r'(?<![^,;|\t])"([^",;|\t]+)"(?![^,;|\t])', r"\1", line.value)), *options
    )
