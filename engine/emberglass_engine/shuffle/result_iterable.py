"""The values of one key after groupByKey. It is ours so that workers can group without importing pyspark."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class ResultIterable(Iterable[T]):
    __slots__ = ("data",)

    def __init__(self, data: Collection[T]) -> None:
        self.data = data

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    @property
    def maxindex(self) -> int:
        return len(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultIterable, (self.data if isinstance(self.data, list) else list(self.data),)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For the groups in a pickle file that Spark wrote."""
        self.data = state["data"]

    def __repr__(self) -> str:
        return f"<pyspark.resultiterable.ResultIterable object at {id(self):#x}>"
