"""The casts that Spark puts on a function's arguments, and the types that it will not take."""

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.coercion import BITS, FLOATING
from emberglass_engine.sql.rewrites.rules.casts import convert
from emberglass_engine.sql.rewrites.rules.table import mismatch, rule
from emberglass_engine.sql.rewrites.tree import DOUBLE, INT, LONG, STRING, TIMESTAMP, Expr

# One letter an argument, and the last one repeats: s is text, n a number, i and l whole numbers, t a
# timestamp, and a dot anything.
_SIGNATURES = {
    "s": """upper lower ucase lcase initcap length char_length character_length len trim ltrim rtrim btrim
        replace translate instr like ilike rlike regexp regexp_like contains startswith endswith concat
        concat_ws reverse regexp_count regexp_substr ascii soundex""",
    "si": "substring substr left right repeat",
    "sis": "lpad rpad",
    "ssi": "split split_part substring_index regexp_extract regexp_extract_all regexp_instr locate position",
    "sssi": "regexp_replace",
    "sii": "conv",
    "n": """avg mean try_avg sum try_sum stddev std stddev_samp stddev_pop variance var_samp var_pop skewness
        kurtosis corr regr_r2 covar_samp covar_pop median product abs negative isnan log ln log2 log10 log1p
        exp pow power sqrt sign signum rint""",
    "n.": "round bround floor ceil ceiling format_number percentile percentile_approx approx_percentile",
    "l.": "from_unixtime",
    "i": "make_date",
    ".i": "date_add date_sub add_months",
    ".t": "date_trunc",
}
_SIGNATURE_OF = {name: letters for letters, names in _SIGNATURES.items() for name in names.split()}
_NOT_TEXT = (T.NumericType, T.BooleanType, T.DateType, T.TimestampType, T.TimestampNTZType)


@rule(*_SIGNATURE_OF)
def implicit_casts(node: Expr, *args: Expr) -> Expr:
    letters = _SIGNATURE_OF[node.op] if (node.op, len(args)) != ("date_add", 3) else "."
    return node.with_args(*(_as(letters[min(at, len(letters) - 1)], arg) for at, arg in enumerate(args)))


def _as(letter: str, arg: Expr) -> Expr:
    if letter == "s" and arg.is_a(*_NOT_TEXT):
        return convert(arg, STRING)
    if letter == "n" and arg.is_a(T.StringType, T.NullType):
        return convert(arg, DOUBLE)
    if letter in "il" and arg.is_a(T.StringType, T.NumericType) and type(arg.type) not in BITS:
        return convert(arg, INT if letter == "i" else LONG)
    if letter == "t" and arg.is_a(T.DateType, T.StringType):
        return convert(arg, TIMESTAMP)
    return arg


@rule("count_if")
def count_of_a_condition(node: Expr, test: Expr) -> None:
    if test.is_a(T.NumericType):
        raise mismatch("count_if takes a condition, such as x > 0, not a number.")


@rule("div")
def whole_division(node: Expr, left: Expr, right: Expr) -> None:
    if left.is_a(*FLOATING) or right.is_a(*FLOATING):
        raise mismatch("div takes whole numbers or decimals. For a double, use floor(x / y).")


@rule("array_contains")
def search_for_null(node: Expr, array: Expr, value: Expr) -> None:
    if value.is_a(T.NullType):
        raise mismatch("array_contains cannot look for NULL. Use exists(array, x -> x IS NULL).")
