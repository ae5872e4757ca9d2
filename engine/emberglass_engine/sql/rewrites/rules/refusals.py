"""What Sail lacks or answers otherwise, and no rewrite can mend."""

from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.rules.table import rule
from emberglass_engine.sql.rewrites.tree import Expr, words

_FUNCTIONS = words("""
    from_xml schema_of_xml histogram_numeric sentences java_method reflect try_reflect
    session_window is_valid_variant unwrap_udt input_file_block_length input_file_block_start st_asbinary
    st_geogfromwkb st_geomfromwkb st_setsrid st_srid try_make_interval
""")
_SKETCHES = [
    *(f"kll_{step}_agg_{kind}" for step in ("sketch", "merge") for kind in ("bigint", "double", "float")),
    *(f"tuple_sketch_agg_{kind}" for kind in ("double", "integer")),
]
_RELATIONS = {
    "as_of_join": "An as-of join",
    "nearest_by_join": "nearestByJoin",
    "with_watermark": "withWatermark, which is for streaming,",
}


@rule(*_FUNCTIONS, *_SKETCHES)
def missing_function(node: Expr, *args: Expr) -> None:
    raise needs_real_spark(f"The function {node.op}")


@rule("substring", "substr", "left", "right", "overlay", "lpad", "rpad")
def part_of_bytes(node: Expr, value: Expr, *rest: Expr) -> None:
    if value.is_a(T.BinaryType):
        raise needs_real_spark(f"{node.op} of a binary value")


@rule("variant_get", "try_variant_get")
def path_from_a_column(node: Expr, value: Expr, path: Expr, kind: Expr) -> None:
    if path.op != "LITERAL":
        raise needs_real_spark(f"{node.op} with a path from a column")


def refuse_relation(kind: str) -> None:
    if kind in _RELATIONS:
        raise needs_real_spark(_RELATIONS[kind])
