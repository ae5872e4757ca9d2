"""dropna, fillna and replace. Each function takes Apache's method and gives ours."""

from collections.abc import Callable
from typing import Any

from pyspark.sql import types as T
from pyspark.sql.connect import functions as F

from emberglass_engine.sql.rewrites.coercion import FLOATING
from emberglass_engine.sql.rewrites.messages import name_parts, quote

Method = Callable[..., Any]


def _spelled(frame: Any, subset: Any) -> Any:
    """Sail passes over a name in backticks or in another case."""
    names = [subset] if isinstance(subset, str) else subset
    if not isinstance(names, list | tuple):
        return subset
    columns: dict[tuple[str, ...], str] = {(name.lower(),): name for name in frame.columns}
    return [
        columns.get(name_parts(name.lower()), name)
        if isinstance(name, str) and name not in frame.columns
        else name
        for name in names
    ]


def _is_present(column: Any, kind: T.DataType) -> Any:
    return column.isNotNull() & ~F.isnan(column) if isinstance(kind, FLOATING) else column.isNotNull()


def dropna(original: Method) -> Method:
    def method(self: Any, how: str = "any", thresh: int | None = None, subset: Any = None) -> Any:
        """Sail passes over the field of a struct."""
        dropped = original(self, how, thresh, names := _spelled(self, subset))
        if not names or set(names) <= set(self.columns):
            return dropped
        columns = [F.col(quote(name) if name in self.columns else name) for name in names]
        kinds = (field.dataType for field in self.select(*columns).schema)
        present = sum(_is_present(*each).cast("int") for each in zip(columns, kinds, strict=True))
        return self.where(present >= (thresh if thresh is not None else 1 if how == "all" else len(names)))

    return method


def fillna(original: Method) -> Method:
    def method(self: Any, value: Any, subset: Any = None) -> Any:
        """A value in a dict is cast to its column's type."""
        filled = original(self, value, _spelled(self, subset))
        if not isinstance(value, dict):
            return filled
        columns = {}
        for field, given in zip(self.select(*value).schema, value.values(), strict=True):
            column = F.col(quote(field.name))
            if isinstance(field.dataType, FLOATING):
                column = F.when(~F.isnan(column), column)
            columns[field.name] = F.coalesce(column, F.lit(given).cast(field.dataType))
        return self.withColumns(columns)

    return method


def replace(original: Method) -> Method:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        """Sail would cut 2.5 down to fit a column of whole numbers, and then replace the 2s."""
        replaced = original(self, *args, **kwargs)
        if given := replaced._plan.cols:
            # Unlike the other two, Spark's leaves a column alone that is named in another case.
            names = (name if name in self.columns else ".".join(name_parts(name)) for name in given)
            replaced._plan.cols = [name for name in names if name in self.columns]
            if not replaced._plan.cols:
                return self
        pairs, subset = replaced._plan.replacements, replaced._plan.cols or self.columns
        if not any(isinstance(old._expr._value, float) for old, _ in pairs):
            return replaced
        columns = {}
        for field in self.select(*map(quote, subset)).schema:
            if isinstance(field.dataType, T.NumericType):
                column = result = F.col(quote(field.name))
                for old, new in reversed(pairs):
                    result = F.when(column == old, new.cast(field.dataType)).otherwise(result)
                columns[field.name] = result
        return self.withColumns(columns) if columns else self

    return method
