"""An aggregator merges the values of equal keys in a dict, on both sides of a shuffle.

Keys keep the order in which they first came, and so do the values of a group, as in Spark.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import chain, product, repeat
from typing import Any

from emberglass_engine.lineage.fusion import Loop
from emberglass_engine.lineage.templates import Template
from emberglass_engine.shuffle.block import Block
from emberglass_engine.shuffle.result_iterable import ResultIterable
from emberglass_engine.worker.blame import blame

Table = dict[Any, Any]
_ABSENT: Any = object()
_GROUP_PIECE = 1 << 14  # values

_COMBINE = """
key, value = {x}
so_far = {table}.get(key, {absent})
if so_far is {absent}:
    {table}[key] = {create}(value)
else:
    {table}[key] = {f}(so_far, value)"""

_APPEND = """
group = {table}.get(key)
if group is None:
    {table}[key] = [value]
else:
    group.append(value)"""


class Aggregator:
    sides = 1
    combines = True  # whether fewer values cross the shuffle than went in
    takes_pairs = True
    step: Template

    def add(self, table: Table, loop: Loop) -> Loop:
        """Map side: have the loop that makes the user's records put each into the table."""
        return loop.then(self.step, table=table)

    def merge(self, table: Table, block: Block) -> None:
        """Reduce side: take in what `add` made of them."""
        raise NotImplementedError

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        return iter(tables[0].items())

    def sources(self, sides: list[list[Any]], turn: int) -> Iterable[Any]:
        """Of a key's records on each side, those that its result number `turn` was made from."""
        return chain.from_iterable(sides)

    def size(self, block: Block) -> int:
        return len(block.keys)

    def pieces(self, block: Block) -> Iterator[Block]:
        """The block, cut up if it is too much to pickle or load at once."""
        yield block

    def functions(self) -> tuple[Any, ...]:
        """The user's own."""
        return ()


class Combine(Aggregator):
    """reduceByKey, combineByKey and their kin. With no `create`, a key's first value is used as it is."""

    step = Template("byKey", _COMBINE)

    def __init__(
        self,
        create: Callable[[Any], Any] | None,
        merge_value: Callable[[Any, Any], Any],
        merge_combiners: Callable[[Any, Any], Any],
    ) -> None:
        self.create, self.merge_value, self.merge_combiners = create, merge_value, merge_combiners

    def add(self, table: Table, loop: Loop) -> Loop:
        create = (lambda value: value) if self.create is None else self.create
        return loop.then(self.step, table=table, absent=_ABSENT, create=create, f=self.merge_value)

    def merge(self, table: Table, block: Block) -> None:
        merge = self.merge_combiners
        for key, value in zip(block.keys, block.values, strict=True):
            try:
                so_far = table.get(key, _ABSENT)
                table[key] = value if so_far is _ABSENT else merge(so_far, value)
            except Exception as error:
                blame(error, record=(key, value), function=merge, kind="byKey")
                raise

    def functions(self) -> tuple[Any, ...]:
        return self.create, self.merge_value, self.merge_combiners


class FromZero:
    """The `create` of foldByKey and aggregateByKey: every key starts from its own copy of the zero."""

    def __init__(self, zero: Any, merge_value: Callable[[Any, Any], Any]) -> None:
        self.zero, self.merge_value = zero, merge_value
        self.shareable = deepcopy(zero) is zero

    def __call__(self, value: Any) -> Any:
        return self.merge_value(self.zero if self.shareable else deepcopy(self.zero), value)


class Distinct(Aggregator):
    takes_pairs = False
    step = Template("distinct", "{table}[{x}] = None")

    def merge(self, table: Table, block: Block) -> None:
        table.update(zip(block.keys, repeat(None)))

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        return iter(keys)


class Group(Aggregator):
    """groupByKey. Every value crosses the shuffle."""

    combines = False
    step = Template("byKey", "key, value = {x}" + _APPEND)

    def merge(self, table: Table, block: Block) -> None:
        for key, values in zip(block.keys, block.values, strict=True):
            group = table.setdefault(key, values)
            if group is not values:
                group += values

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        return zip(keys, map(ResultIterable, tables[0].values()), strict=True)

    def size(self, block: Block) -> int:
        return sum(map(len, block.values))

    def pieces(self, block: Block) -> Iterator[Block]:
        if max(map(len, block.values)) <= _GROUP_PIECE:
            yield block
            return
        yield block._replace(values=[group[:_GROUP_PIECE] for group in block.values])
        for key, group in zip(block.keys, block.values, strict=True):
            for start in range(_GROUP_PIECE, len(group), _GROUP_PIECE):
                yield Block([key], [group[start : start + _GROUP_PIECE]], block.side)


class _Side(Group):
    """Unlike groupByKey, Spark's joins take the first two items of a record, and drop any more."""

    step = Template("byKey", "key, value = {x}[0], {x}[1]" + _APPEND)


class CoGroup(_Side):
    """Groups several RDDs at once, with a table for each."""

    def __init__(self, sides: int) -> None:
        self.sides = sides

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        return ((key, tuple([ResultIterable(table.get(key) or []) for table in tables])) for key in keys)


class Join(_Side):
    """Pairs each left value of a key with each right one. An outer join fills an empty side with None."""

    sides = 2

    def __init__(self, keep_left: bool, keep_right: bool) -> None:
        self.no_left = (None,) if keep_right else ()
        self.no_right = (None,) if keep_left else ()

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        lefts = map(tables[0].get, keys, repeat(self.no_left))
        rights = map(tables[1].get, keys, repeat(self.no_right))
        return chain.from_iterable(map(zip, map(repeat, keys), map(product, lefts, rights)))

    def sources(self, sides: list[list[Any]], turn: int) -> Iterable[Any]:
        row, column = divmod(turn, len(sides[1]) or 1)
        return sides[0][row : row + 1] + sides[1][column : column + 1]


class Subtract(_Side):
    """The left pairs whose key is not on the right."""

    sides = 2

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        left, right = tables
        return ((key, value) for key in keys if key not in right for value in left[key])

    def sources(self, sides: list[list[Any]], turn: int) -> Iterable[Any]:
        return sides[0][turn : turn + 1]


class Intersect(Distinct):
    """The records that are on both sides, once each."""

    sides = 2

    def results(self, keys: Iterable[Any], tables: list[Table]) -> Iterator[Any]:
        left, right = tables
        return (key for key in keys if key in left and key in right)
