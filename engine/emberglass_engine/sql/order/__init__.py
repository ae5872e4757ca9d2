"""Gives every query one order of rows, which is Spark's wherever Spark promises one.

Sail runs partitions side by side and merges their batches as they happen to arrive. So wherever the
order can be seen, or can change a value (limit, first, collect_list, row_number), the rows are numbered
before the merge and sorted after it. A plan that only counts or sums is left alone.

The order is fixed where it is lost, straight after a shuffle, and not at the end of the plan: two
selects from one grouped DataFrame must list their rows alike.
"""

from contextlib import suppress

from pyspark.errors import PySparkException

from emberglass_engine.sql import plans
from emberglass_engine.sql.order.operators import Operators
from emberglass_engine.sql.order.tools import Layout, Need

__all__ = ["Layout", "Need", "in_order"]


def in_order(relation: plans.Relation, need: Need, oracle: plans.Oracle) -> tuple[plans.Relation, Layout]:
    """A copy of the relation whose partitions, one after another, always give the same rows."""
    for gentle in (False, True):
        ordering, arranged = Operators(oracle, gentle), plans.copy_of(relation)
        with suppress(PySparkException):
            layout = ordering.arrange(arranged, need)
            if not ordering.changed or oracle.schema_of(arranged).names == oracle.schema_of(relation).names:
                return arranged, layout
    return plans.copy_of(relation), Layout.SEVERAL
