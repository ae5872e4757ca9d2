"""RDDs to DataFrames and back. The rows go by Arrow files, one to a partition, never through the driver."""

import os
import threading
from collections.abc import Callable, Sequence, Sized
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.errors import PySparkValueError
from pyspark.sql import types
from pyspark.sql.connect import functions as F
from pyspark.sql.connect.dataframe import DataFrame

from emberglass_engine.api import calls as rdd_calls
from emberglass_engine.host import host
from emberglass_engine.sql import part_files, rows
from emberglass_engine.sql.arrow_source import ArrowFiles, Piece
from emberglass_engine.sql.bridge import FilesPlan, store, unique_names
from emberglass_engine.sql.calls import calling, current_call, new_call

T = TypeVar("T")


class RDDFiles(ArrowFiles):
    """As in Spark, each query computes the RDD again. Only a cached one's files are kept."""

    def __init__(self, session: Any, rdd: Any, schema: types.StructType, scalar: bool, verify: bool) -> None:
        super().__init__(session.client.server.folder, "RDD")
        self._rdd, self._lock = rdd, threading.RLock()
        self._write = partial(part_files.write_rows, schema, scalar, verify)
        self._readers, self._complete, self._told = 0, False, False
        arrow = rows.arrow_schema(schema)
        arrow = pa.schema(
            field.with_name(name) for field, name in zip(arrow, unique_names(schema.names), strict=True)
        )
        self.describe(arrow, [Piece(self.path(index)) for index in range(rdd.getNumPartitions())])

    def open(self, rows: int | None) -> None:
        with self._lock:
            if not (self._complete and (self._readers or self._rdd.is_cached)):
                self._complete = False
                as_action(self._fill, rows)
                self._complete = rows is None
            self._readers += 1

    def _fill(self, wanted: int | None) -> None:
        write = partial(self._write, str(self.folder), wanted)
        context, everything = self._rdd.context, range(len(self.pieces))
        # Like take(), look at the first partition alone before trying the others.
        for partitions in (everything,) if wanted is None else (everything[:1], everything[1:]):
            results = context.runJob(self._rdd, write, partitions) if partitions else []
            if (
                spoiled := sorted(set(chain.from_iterable(names for _, names in results)))
            ) and not self._told:
                self._told = True
                host.notice(
                    f"Some values of {', '.join(spoiled)} do not have the type that the first row gave, so "
                    "they became NULL, as in Spark. Make the types agree, say with float()."
                )
            if wanted is not None and sum(count for count, _ in results) >= wanted:
                for index in everything[partitions.stop :]:
                    if not os.path.exists(self.path(index)):
                        part_files.write(self.path(index), self.schema, [])
                break

    def close(self) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers and not (self._complete and self._rdd.is_cached):
                self._complete = False
                for path in self.folder.glob("*.arrow"):
                    path.unlink(missing_ok=True)


def as_action(function: Callable[..., T], *arguments: Any) -> T:
    """Put the jobs that the function runs down to the DataFrame method that the user called."""
    call = current_call.get()

    def action() -> T:
        return function(*arguments)

    action.__name__ = call.action if call else "query"
    return rdd_calls.operation(action)()


def from_rdd(session: Any, rdd: Any, schema: Any, ratio: float | None, verify: bool) -> DataFrame:
    scalar = isinstance(schema, types.DataType) and not isinstance(schema, types.StructType)
    if scalar:
        schema = types.StructType().add("value", schema)
    elif not isinstance(schema, types.StructType):
        schema, verify = as_action(_infer, session, rdd, ratio, schema and list(schema)), False
    rdd_calls.learn_names((rdd,))
    files = RDDFiles(session, rdd, schema, scalar, verify)
    return DataFrame(FilesPlan(files, schema.fieldNames()), session)


def inference_options(session: Any, names: Sequence[str] | None) -> dict[str, Any]:
    def enabled(name: str) -> bool:
        return bool(session.conf.get(f"spark.sql.pyspark.{name}.enabled") == "true")

    return {
        "names": names and list(names),
        "infer_dict_as_struct": enabled("inferNestedDictAsStruct"),
        "infer_array_from_first_element": enabled("legacy.inferArrayTypeFromFirstElement"),
        "infer_map_from_first_pair": enabled("legacy.inferMapTypeFromFirstPair"),
        "prefer_timestamp_ntz": session.conf.get("spark.sql.timestampType") == "TIMESTAMP_NTZ",
    }


def _infer(session: Any, rdd: Any, ratio: float | None, names: list[str] | None) -> types.StructType:
    infer = partial(rows.infer_row, inference_options(session, names))
    first = rdd.first()
    if isinstance(first, Sized) and not len(first):
        raise PySparkValueError(errorClass="CANNOT_INFER_EMPTY_SCHEMA", messageParameters={})
    schema = infer(first)
    if ratio is not None:
        schema = (
            (rdd if ratio >= 0.99 else rdd.sample(False, float(ratio))).map(infer).reduce(types._merge_type)
        )
    elif types._has_nulltype(schema):
        for row in rdd.take(100)[1:]:
            if not types._has_nulltype(schema := types._merge_type(schema, infer(row))):
                break
        else:
            raise PySparkValueError(errorClass="CANNOT_DETERMINE_TYPE", messageParameters={})
    return renamed(schema, names)


def renamed(schema: types.StructType, names: list[str] | None) -> types.StructType:
    if names and len(names) > len(schema):
        lengths = {"expected_length": str(len(names)), "actual_length": str(len(schema))}
        raise PySparkValueError(errorClass="AXIS_LENGTH_MISMATCH", messageParameters=lengths)
    chosen = chain(names or (), islice(schema.names, len(names or ()), None))
    return types.StructType(
        [types.StructField(n, f.dataType, f.nullable) for n, f in zip(chosen, schema, strict=True)]
    )


class _Splits:
    """Computes the DataFrame when its RDD first needs partitions, and keeps the files while that lives."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __call__(self) -> list[Piece]:
        with calling(current_call.get() or new_call(rdd_calls.current_call().operation)):
            self._files = store(self._frame, "DataFrame").files
        return list(self._files.pieces)


@rdd_calls.operation
def rdd(frame: Any) -> Any:
    """The rows as an RDD of Rows, with the same partitions. The query runs when the RDD is first used."""
    return frame.sparkSession.sparkContext._source(_Splits(frame), partial(rows.read_rows, frame.schema))


@rdd_calls.operation
def toJSON(frame: Any, use_unicode: bool = True) -> Any:
    """The rows as an RDD of JSON texts."""
    unique = frame.toDF(*(f"_{index}" for index in range(len(frame.columns))))
    record = F.struct(*(F.col(f"_{index}").alias(name) for index, name in enumerate(frame.columns)))
    texts = frame.sparkSession.sparkContext._source(
        _Splits(unique.select(F.to_json(record))), rows.read_texts
    )
    return texts if use_unicode else texts.map(str.encode)
