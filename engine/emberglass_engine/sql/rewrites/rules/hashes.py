"""hash and xxhash64."""

from pyspark.sql import types as T

from emberglass_engine.errors import needs_real_spark
from emberglass_engine.sql.rewrites.rules.collections import get
from emberglass_engine.sql.rewrites.rules.table import mismatch, rule
from emberglass_engine.sql.rewrites.tree import Expr, lit


@rule("hash", "xxhash64")
def hash_of_the_fields(node: Expr, *args: Expr) -> Expr:
    """Spark hashes a struct as it does the list of its fields, and passes over a null."""
    parts = [part for arg in args for part in _fields_in(arg)]
    if any("map<" in part.type.simpleString() for part in parts if part.type):
        raise mismatch(f"Spark takes no {node.op} of a map, as equal maps may differ in their order.")
    if any(part.is_a(T.DecimalType) for part in parts):
        raise needs_real_spark(f"{node.op} of a decimal")
    if node.op == "hash" and any(part.is_a(T.ArrayType) for part in parts):
        raise needs_real_spark("hash of an array (xxhash64 takes one)")
    return node.with_args(*parts)


def _fields_in(value: Expr) -> list[Expr]:
    if not isinstance(value.type, T.StructType):
        return [value]
    fields = (get(value[name], value, lit(name)) or value[name] for name in value.type.names)
    return [part for field in fields for part in _fields_in(field)]
