"""SparkContext methods that make an RDD."""

import builtins
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from pyspark.errors import PySparkTypeError, PySparkValueError

from emberglass_engine.api.calls import current_call, learn_names, operation
from emberglass_engine.api.context_base import ContextBase
from emberglass_engine.api.pickling import pickle_data
from emberglass_engine.api.rdd import RDD, PipelinedRDD
from emberglass_engine.api.refusals import RefusedByContext
from emberglass_engine.errors import needs_real_spark
from emberglass_engine.lineage.narrow import UnionRDD
from emberglass_engine.lineage.rdd import AUTOMATIC
from emberglass_engine.lineage.sources import (
    EmptyRDD,
    FileRDD,
    ParallelCollectionRDD,
    PickleFileRDD,
    SourceRDD,
    even_slices,
)
from emberglass_engine.lineage.step import Step
from emberglass_engine.serializer import batches_of, load_records
from emberglass_engine.storage import readers, splits
from emberglass_engine.storage.paths import list_input_files, list_text_files
from emberglass_engine.storage.pickle_files import MARKER_INTERVAL, read_pickles

if TYPE_CHECKING:
    from emberglass_engine.api.context import SparkContext

_LARGEST_BATCH = 1024
_DELIMITER = "spark.hadoop.textinputformat.record.delimiter"


class Sources(ContextBase, RefusedByContext):
    @operation
    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        """An RDD of the items of a Python collection, cut into `numSlices` partitions.

        >>> sc.parallelize([1, 2, 3, 4, 5], 2).glom().collect()
        [[1, 2], [3, 4, 5]]
        """
        slices = self.defaultParallelism if numSlices is None else int(numSlices)
        if slices < 1:
            raise PySparkValueError(f"The number of partitions must be 1 or more, not {numSlices}.")
        if isinstance(c, builtins.range) and c:
            ranges = partial(even_slices, c, slices)
            return self._source(ranges, iter, self._batch_size, ParallelCollectionRDD, PipelinedRDD)
        if not hasattr(c, "__iter__") and not hasattr(c, "__getitem__"):
            raise PySparkTypeError(
                f"parallelize() takes a collection, such as a list, not a {type(c).__name__}."
            )
        items: Any = c if hasattr(c, "__len__") else list(c)
        # PySpark cuts a collection into batches, and then deals whole batches to the partitions.
        size = max(1, min(len(items) // slices, self._batch_size or _LARGEST_BATCH))
        if type(items) is getattr(sys.modules.get("numpy"), "ndarray", None):
            batches: Iterable[Any] = (items[i : i + size] for i in builtins.range(0, len(items), size))
        else:
            batches = batches_of(items, size)
        pickled = [pickle_data(batch, "The data given to parallelize()") for batch in batches]
        return self._source(partial(even_slices, pickled, slices), load_records, size, ParallelCollectionRDD)

    @operation
    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        """An RDD of the numbers in Python's range()."""
        numbers = builtins.range(0, start, step) if end is None else builtins.range(start, end, step)
        return self.parallelize(numbers, numSlices)

    @operation
    def emptyRDD(self) -> RDD:
        """An RDD with no partitions."""
        rdd = self._source(list, iter, batch_size=1, kind=EmptyRDD)
        rdd._base.serializer = "bytes"
        return rdd

    @operation
    def union(self, rdds: Sequence[RDD]) -> RDD:
        """The records of all these RDDs."""
        if isinstance(rdds, RDD) or not rdds or not all(isinstance(rdd, RDD) for rdd in rdds):
            raise PySparkTypeError("sc.union() takes a list of RDDs: sc.union([first, second])")
        learn_names(tuple(rdds))
        for rdd in rdds:
            rdd.ctx._check_running()
        return rdds[0]._wrap(UnionRDD(Step(current_call()), [rdd._node for rdd in rdds], self._batch_size))

    @operation
    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        """An RDD of the lines of a file, a folder, a glob, or several of those with commas between."""
        if self._conf.get(_DELIMITER, "\n") != "\n":
            raise needs_real_spark(f"The setting {_DELIMITER}")
        pieces = minPartitions or self.defaultMinPartitions
        find = lambda: splits.split_files(list_text_files(name), pieces)  # noqa: E731
        return self._files_source(find, partial(readers.read_lines, use_unicode), "text").setName(str(name))

    @operation
    def wholeTextFiles(self, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        """An RDD with the pair `(path, text)` for each file."""
        pieces = minPartitions or self.defaultMinPartitions
        find = lambda: splits.group_text_files(list_text_files(path, skip_folders=True), pieces)  # noqa: E731
        return self._files_source(find, partial(readers.read_whole_text, use_unicode), "named text").setName(
            str(path)
        )

    @operation
    def binaryFiles(self, path: str, minPartitions: int | None = None) -> RDD:
        """An RDD with the pair `(path, bytes)` for each file."""
        pieces = max(minPartitions or 0, self.defaultParallelism)
        find = lambda: splits.group_binary_files(list_input_files(path, skip_folders=True), pieces)  # noqa: E731
        return self._files_source(find, readers.read_whole_binary, "named bytes").setName(str(path))

    @operation
    def binaryRecords(self, path: str, recordLength: int) -> RDD:
        """An RDD of the files' bytes, cut into records of a fixed length."""
        if recordLength < 1:
            raise PySparkValueError(f"The record length must be 1 or more, not {recordLength}.")
        find = lambda: splits.split_files(list_input_files(path), 1, recordLength)  # noqa: E731
        return self._files_source(find, partial(readers.read_fixed_length, recordLength), "bytes")

    @operation
    def pickleFile(self, name: str, minPartitions: int | None = None) -> RDD:
        """The records that saveAsPickleFile() saved. Like any pickle, these files can run code."""
        pieces = minPartitions or self.defaultMinPartitions
        find = lambda: splits.split_files(list_input_files(name), pieces, at_least=MARKER_INTERVAL)  # noqa: E731
        return self._source(find, read_pickles, kind=PickleFileRDD)

    def _files_source(
        self, find_splits: Callable[[], Sequence[Any]], read: Callable[[Any], Iterable[Any]], serializer: str
    ) -> RDD:
        """Spark's Java side reads these, and hands Python the records one by one."""
        rdd = self._source(find_splits, read, batch_size=1)
        rdd._base.serializer = serializer
        return rdd

    def _source(
        self,
        find_splits: Callable[[], Sequence[Any]],
        read: Callable[[Any], Iterable[Any]],
        batch_size: int = AUTOMATIC,
        kind: type[SourceRDD] = FileRDD,
        public_class: type[RDD] = RDD,
    ) -> RDD:
        """`read` and the splits must pickle by name, with plain pickle."""
        self._check_running()
        node = kind(Step(current_call()), find_splits, read, batch_size)
        return public_class(cast("SparkContext", self), node)
