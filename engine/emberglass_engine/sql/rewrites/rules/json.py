"""JSON as text."""

from collections.abc import Iterator

import regex
from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites import java_json
from emberglass_engine.sql.rewrites.rules.table import in_python, rule
from emberglass_engine.sql.rewrites.tree import STRING, TIMESTAMP, Expr, call, lit, once, when

# Sail returns the source's own text for these, where Spark prints them anew.
_REPRINTED = r"^(?:[\[{]|-?[0-9]+[.eE][-+0-9.eE]+$)"
_OPTIONS_THAT_APPLY = {"timestampformat", "dateformat"}


@rule("get_json_object")
def get_json_object(node: Expr, text: Expr, path: Expr) -> Expr:
    if not isinstance(path.value, str) or "*" in path.value:
        return in_python(java_json.get_json_object, STRING, text, path)

    def find(document: Expr) -> Expr:
        native = node.with_args(document, path)
        return when(
            call("rlike", native, _REPRINTED),
            in_python(java_json.get_json_object, STRING, document, path),
            native,
        )

    return once(text, find).typed(STRING)


def _leaves(kind: T.DataType | None) -> Iterator[T.DataType | None]:
    if isinstance(kind, T.StructType):
        for field in kind:
            yield from _leaves(field.dataType)
    elif isinstance(kind, T.ArrayType | T.MapType):
        yield from _leaves(kind.elementType if isinstance(kind, T.ArrayType) else kind.valueType)
    else:
        yield kind


@rule("to_json")
def to_json(node: Expr, value: Expr, options: Expr | None = None) -> Expr | None:
    leaves = list(_leaves(value.type))
    if options is not None:
        _check_options(node, options)
        if any(isinstance(kind, T.FractionalType) for kind in leaves):
            raise needs_real_spark("to_json with options, of a value that holds fractions,")
    elif value.type and any(
        isinstance(k, T.FractionalType | T.TimestampType | T.TimestampNTZType) for k in leaves
    ):
        return in_python(java_json.to_json, STRING, value, value.type.json(), call("current_timezone"))
    return None


@rule("from_json")
def from_json(node: Expr, text: Expr, schema: Expr, options: Expr | None = None) -> Expr | None:
    """Sail reads timestamps in one form only, so they are read as text and then cast."""
    if options is not None:
        _check_options(node, options)
    elif node.type and TIMESTAMP in _leaves(node.type):
        as_text = regex.sub(
            r'("(?:type|elementType|valueType)":)"timestamp"', r'\1"string"', node.type.json()
        )
        return node.with_args(text, lit(as_text)).cast(node.type, or_null=True)
    return None


def _check_options(node: Expr, options: Expr) -> None:
    for key, value in zip(options.args[::2], options.args[1::2], strict=False):
        setting = f"{key.value}={value.value}".lower()
        is_default = setting == "mode=permissive" or (
            setting.startswith("allow") and setting.endswith("=false")
        )
        if str(key.value).lower() not in _OPTIONS_THAT_APPLY and not is_default:
            raise needs_real_spark(f"The option {key.value} of {node.op}")
