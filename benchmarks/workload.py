"""A workload is one program, written for each kind of contender. All must give the same answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Workload(NamedTuple):
    name: str
    # Takes a SparkContext (ours, PySpark's or pysparkling's), or a SparkSession if `frames` is set.
    spark: Callable[[Any], Any]
    dask: Callable[[Any], Any] | None = None  # takes the module dask.bag
    plain: Callable[[], Any] | None = None
    sparkling: bool = False
    frames: bool = False
    repeats: int = 1  # of a short program within one turn, of which the median counts
    inputs: Callable[[Path], object] | None = None  # writes its files into the working folder
