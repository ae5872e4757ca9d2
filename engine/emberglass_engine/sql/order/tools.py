"""The few moves that fix an order: number the rows, sort them, and keep Sail from dropping the sort."""

import itertools
from collections.abc import Callable
from enum import Enum, IntEnum
from typing import Any

from emberglass_engine.sql import plans
from emberglass_engine.sql.order.facts import hashable, sortable
from emberglass_engine.sql.plans import Oracle, Relation, ascending, call, column, integer

ROW = "__emberglass_row"
SPARK_SHUFFLE_PARTITIONS = 200
NO_LIMIT = 2**31 - 1


class Layout(Enum):
    SINGLE = "one partition"
    SEVERAL = "any number of partitions, each in order"


class Need(IntEnum):
    NOTHING = 0
    ORDER = 1  # by the driver or a limit, with only row-by-row steps between
    PINNED = 2  # by another operator, for whose sake Sail would not keep a sort


class Ordering:
    """One pass over one plan.

    Adding a column hides `left.key` of a join on "key" from the steps above. A `gentle` pass adds none
    above a join or a sort, at some cost in speed.
    """

    def __init__(self, oracle: Oracle, gentle: bool) -> None:
        self._oracle, self._schema_of, self._gentle = oracle, oracle.schema_of, gentle
        self._ids = itertools.count()
        # Dropping a column hides as much, so numbers are dropped as late as can be.
        self._undropped: list[str] = []
        self.changed = False

    def arrange(self, relation: Relation, need: Need) -> Layout:
        """Make the relation's order as certain as is needed, and that of its inputs where it matters."""
        layout = self._visit(relation, need)
        self._drop_numbers(relation)
        return layout

    def _visit(self, relation: Relation, need: Need) -> Layout:
        raise NotImplementedError

    def _put_number(self, relation: Relation) -> str:
        self.changed = True
        name = f"{ROW}{next(self._ids)}"
        plans.put_column(relation, name, call("monotonically_increasing_id"))
        return name

    def _drop_numbers(self, relation: Relation) -> None:
        plans.put_drop(relation, self._undropped)
        self._undropped = []

    def _numbered(self, relation: Relation) -> str:
        self.arrange(relation, Need.PINNED)
        return self._put_number(relation)

    def _pinned(self, sort: Relation, need: Need, has_its_keys: bool = True) -> Layout:
        """Sail never drops a sort below a limit. But a sort that takes the limit in is slow and cannot
        spill, so a numbering goes between them, which holds as long as the keys are still there."""
        if need is Need.PINNED:
            self.changed = True
            if has_its_keys and not self._gentle:
                self._undropped.append(self._put_number(sort))
            plans.put(sort, "limit", limit=NO_LIMIT)
        return Layout.SINGLE

    def _sorted(self, relation: Relation, order: list[Any], need: Need, has_its_keys: bool = True) -> Layout:
        if not order or not need:
            return Layout.SEVERAL
        self.changed = True
        plans.put_sort(relation, order)
        return self._pinned(relation, need, has_its_keys)

    def _merge(self, relation: Relation, layout: Layout, need: Need) -> None:
        if layout is Layout.SEVERAL:
            self._undropped.append(row := self._put_number(relation))
            self._sorted(relation, [ascending(column(row))], need)

    def _as_stream(self, relation: Relation) -> Layout:
        self._merge(relation, self._visit(relation, Need.PINNED), Need.PINNED)
        self._drop_numbers(relation)
        return Layout.SINGLE

    def _sorted_by_keys(self, relation: Relation, keys: Callable[[int, str], bool], need: Need) -> Layout:
        """By the reducer that Spark would send a key to. Sorted keys would teach that groupBy sorts."""
        if not need:
            return Layout.SEVERAL
        schema = self._schema_of(relation)
        positions = [index for index in sortable(schema) if keys(index, schema[index].name)]
        order = [ascending(integer(index + 1)) for index in positions]
        fields, names = [schema[index] for index in positions], [name.lower() for name in schema.names]
        if fields and all(hashable(field) and names.count(field.name.lower()) == 1 for field in fields):
            hashed = call("hash", *(column(field.name) for field in fields))
            order.insert(0, ascending(call("pmod", hashed, integer(SPARK_SHUFFLE_PARTITIONS))))
        return self._sorted(relation, order, need)

    def _by_every_column(self, relation: Relation) -> list[Any]:
        return [ascending(integer(index + 1)) for index in sortable(self._schema_of(relation))]
