"""The name that Spark gives a column that has no alias, such as `round(avg(age), 2)`.

A rewritten expression must keep the name of the one that the user wrote.
"""

from collections.abc import Sequence

from pyspark.sql import types as T

from emberglass_engine.sql.rewrites.java import double_text
from emberglass_engine.sql.rewrites.tree import Expr, words

INFIX = {op: op for op in words("+ - * / % & | ^ < <= > >= <=> div")} | {"==": "=", "and": "AND", "or": "OR"}
GENERATORS = {
    *("explode", "explode_outer", "posexplode", "posexplode_outer", "inline", "inline_outer"),
    *("stack", "json_tuple", "window", "session_window"),
}
RANKING = {"row_number", "rank", "dense_rank", "ntile", "percent_rank", "cume_dist"}
CAST_FUNCTIONS = set(words("string int bigint smallint tinyint double float boolean binary date timestamp"))

_FORMATS = {
    "!=": "(NOT ({0} = {1}))",
    "not": "(NOT {0})",
    "negative": "(- {0})",
    "positive": "(+ {0})",
    "~": "~{0}",
    "isnull": "({0} IS NULL)",
    "isnotnull": "({0} IS NOT NULL)",
    "like": "{0} LIKE {1}",
    "if": "(IF({0}, {1}, {2}))",
    "extract": "extract({0} FROM {1})",
    "from_json": "from_json({0})",
    "to_json": "to_json({0})",
    "from_csv": "from_csv({0})",
    "shuffle": "shuffle({0})",
    "uuid": "uuid()",
    "schema_of_csv": "schema_of_csv({0})",
    "to_csv": "to_csv({0})",
    "try_make_timestamp": "try_make_timestamp({0}, {1}, {2}, {3}, {4}, {5})",
    "first": "first({0})",
    "last": "last({0})",
    "first_value": "first_value({0})",
    "last_value": "last_value({0})",
    "any_value": "any_value({0})",
    "approx_count_distinct": "approx_count_distinct({0})",
    "VARIABLE": "namedlambdavariable()",
    "ALIAS": "{0}",
}
_TRIMS = {"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}
_UPPER_CASE = words("""
    acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees e exp expm1 floor hypot log
    log10 log1p log2 pi power radians rank dense_rank percent_rank regexp regexp_like rlike sec signum sin
    sinh spark_partition_id sqrt tan tanh
""")
_RENAMED = {"array_agg": "collect_list", "curdate": "current_date", "dateadd": "date_add"} | {
    op: op.upper() for op in _UPPER_CASE
}
# A function's full number of arguments, and the values of the last ones when they are left out.
_DEFAULTS = {
    **dict.fromkeys(("round", "bround"), (2, ["0"])),
    **dict.fromkeys(("lpad", "rpad"), (3, [" "])),
    **dict.fromkeys(("substr", "substring"), (3, ["2147483647"])),
    **dict.fromkeys(("regexp_extract", "regexp_extract_all", "percentile", "locate"), (3, ["1"])),
    **dict.fromkeys(("percentile_approx", "approx_percentile"), (3, ["10000"])),
    **dict.fromkeys(("unix_timestamp", "to_unix_timestamp", "from_unixtime"), (2, ["yyyy-MM-dd HH:mm:ss"])),
    **dict.fromkeys(("lag", "lead"), (3, ["1", "NULL"])),
    **dict.fromkeys(("listagg", "string_agg"), (2, ["NULL"])),
    "months_between": (3, ["true"]),
    "mask": (5, ["X", "x", "n", "NULL"]),
    "overlay": (4, ["-1"]),
    "regexp_instr": (3, ["0"]),
    "regexp_replace": (4, ["1"]),
    "replace": (3, [""]),
    "sort_array": (2, ["true"]),
    "split": (3, ["-1"]),
    "str_to_map": (3, [",", ":"]),
}
# Sail names these otherwise, so they get an alias even where no rule changes them.
_MISNAMED = {
    *_DEFAULTS.keys() - {"round"},
    *words(
        "!= <=> div in between isnull isnotnull like if extract array_agg trim try_make_timestamp json_tuple"
    ),
    *("OVER", "MODIFIED", "LAMBDA", "OTHER"),
}


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def holes(count: int, start: int = 0) -> str:
    return ", ".join(f"{{{index}}}" for index in range(start, start + count))


def window_label(
    function: Expr, partitions: int, order: Sequence[tuple[bool, bool]], frame: str | None
) -> str:
    """`order` says for each key whether it descends, and whether nulls come first."""
    clauses = [f"PARTITION BY {holes(partitions, 1)}"] if partitions else []
    if order:
        keys = (
            f"{{{index}}} {'DESC' if descending else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"
            for index, (descending, nulls_first) in enumerate(order, 1 + partitions)
        )
        clauses.append("ORDER BY " + ", ".join(keys))
    if function.op in ("lag", "lead"):
        offset = function.args[1].value if len(function.args) > 1 else 1
        step = -offset if function.op == "lag" and isinstance(offset, int) else offset
        frame = f"ROWS BETWEEN {step} FOLLOWING AND {step} FOLLOWING"
    elif frame is None:
        unit = "ROWS" if not order or function.op in RANKING - {"cume_dist"} else "RANGE"
        frame = f"{unit} BETWEEN UNBOUNDED PRECEDING AND {'CURRENT ROW' if order else 'UNBOUNDED FOLLOWING'}"
    return f"{{0}} OVER ({' '.join([*clauses, frame])})"


def is_misnamed(node: Expr) -> bool:
    return any(
        part.op in _MISNAMED
        or (part is not node and (part.op.endswith("CAST") or part.op in CAST_FUNCTIONS))
        or (part.label or "").startswith(("INTERVAL", "named_struct"))
        or str(part.value).startswith("-")
        for part in node.walk()
    )


def column_name(node: Expr) -> str | None:
    """None for what names its own columns, and for what we cannot name."""
    inner = node
    while inner.op in ("CAST", "TRY_CAST", *CAST_FUNCTIONS) and len(inner.args) == 1 and not inner.label:
        inner = inner.args[0]
    if inner.op == "COLUMN":
        return str(inner.detail[-1])
    if inner.op == "ALIAS":
        return str(inner.detail)
    if node.op == "json_tuple" and len(node.args) == 2:
        return "c0"
    if node.op in GENERATORS or node.op == "STAR":
        return None
    if any(part.op in ("CONSTANT", "OTHER", "OVER", "MODIFIED") and not part.label for part in node.walk()):
        return None
    return text_of(node)


def text_of(node: Expr) -> str:
    args = [text_of(arg) for arg in node.args]
    if node.label is not None:
        return node.label.format(*args)
    if node.op == "LITERAL":
        return _literal_text(node.detail)
    if node.op == "COLUMN":
        return str(
            node.detail[-1] if not (node.find_parent and node.find_parent()) else ".".join(node.detail)
        )
    if node.op in ("CAST", "TRY_CAST"):
        return f"{node.op}({args[0]} AS {node.detail.simpleString().upper()})"
    if node.op in CAST_FUNCTIONS and len(args) == 1:
        return args[0]
    if node.op == "GET":
        is_field = isinstance(node.args[1].value, str) and not node.args[0].is_a(T.MapType)
        return f"{args[0]}.{args[1]}" if is_field else f"{args[0]}[{args[1]}]"
    if node.op == "LAMBDA":
        return f"lambdafunction({', '.join(args + [_FORMATS['VARIABLE']] * len(node.detail))})"
    if node.op in INFIX and len(args) == 2:
        return _infix_text(node, *args)
    if node.op == "in":
        return f"({args[0]} IN ({', '.join(args[1:])}))"
    if node.op == "when":
        return case_text(args)
    if node.op in _TRIMS and len(args) == 2:
        return f"TRIM({_TRIMS[node.op]} {args[0]} FROM {args[1]})"
    if node.op == "log" and len(args) == 1:
        return f"LOG(E(), {args[0]})"
    if node.op == "negative" and node.detail:  # called by name, as the DataFrame API does
        return f"negative({args[0]})"
    if node.op in _FORMATS and len(args) >= _FORMATS[node.op].count("{"):
        return _FORMATS[node.op].format(*args)
    count, defaults = _DEFAULTS.get(node.op, (0, []))
    if count > len(args):
        args += defaults[len(args) - count :]
    name = node.op if node.op in ("floor", "ceil") and len(args) == 2 else _RENAMED.get(node.op, node.op)
    return f"{name}({'DISTINCT ' * node.distinct}{', '.join(args)})"


def case_text(args: list[str]) -> str:
    branches = [f"WHEN {test} THEN {value}" for test, value in zip(args[::2], args[1::2], strict=False)]
    return " ".join(["CASE", *branches, *([f"ELSE {args[-1]}"] if len(args) % 2 else []), "END"])


def _infix_text(node: Expr, left: str, right: str) -> str:
    if node.op in ("+", "-"):
        if right.startswith("INTERVAL") and not node.args[0].is_a(T.AnsiIntervalType):
            return f"{left} {node.op} {right}"
        if type(node.args[1].value) is int and node.args[0].op == "COLUMN" and node.args[0].is_a(T.DateType):
            return f"{'date_add' if node.op == '+' else 'date_sub'}({left}, {right})"
    return f"({left} {INFIX[node.op]} {right})"


def _literal_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return double_text(value)
    return "NULL" if value is None else str(value)
