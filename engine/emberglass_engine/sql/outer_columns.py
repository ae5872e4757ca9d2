"""`Column.outer()`. A DataFrame that uses such a column resolves only inside the query that it is put in."""

import copy
from typing import Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.column import Column

from emberglass_engine.sql import plans

_MARK = proto.Origin(python_origin=proto.PythonOrigin(fragment="outer"))


def outer(self: Column) -> Column:
    marked: Any = copy.copy(self._expr)
    marked.origin = _MARK
    return Column(marked)


def awaits_outer_query(relation: plans.Relation) -> bool:
    pending = [relation]
    while pending:
        part = pending.pop()
        if any(expression.common.origin == _MARK for expression in plans.expressions_of(part)):
            return True
        # The other inputs of these two have found their outer query.
        if part.HasField("with_relations"):
            pending.append(part.with_relations.root)
        elif part.HasField("lateral_join"):
            pending.append(part.lateral_join.left)
        else:
            pending.extend(plans.inputs_of(part))
    return False
