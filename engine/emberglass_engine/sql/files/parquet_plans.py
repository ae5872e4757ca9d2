"""Parquet goes to Sail's own scan where it can, since that skips the data that a query does not need.

Each such scan names a twin of ours, which takes over when Sail's would give other rows than Spark's, or
another order: Sail hands each file, or piece of a file, to whichever partition is idle.
"""

import math
import os
import re
import uuid
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet
from pyspark.sql.connect import functions as F
from pyspark.sql.connect import plan, proto
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type

from emberglass_engine.sql import plans
from emberglass_engine.sql.files.listing import NULL_FOLDER, Listing
from emberglass_engine.sql.files.scan import FileScan
from emberglass_engine.sql.files.source import FORMAT, save_scan, scan_folder
from emberglass_engine.sql.order import facts
from emberglass_engine.sql.sql_text import SqlText

TWIN = "emberglass.scan"
_STAMP = "emberglass.stamp"
_IN_PIECES = "emberglass.pieces"
_FEW_FILES = 32
_NEVER_CUT_BYTES = 1 << 20
_HIDES_ORDER = {"aggregate", *facts.SUMMARIES}
_TOTALS = {"count", "sum", "avg", "mean", "min", "max"}
_PASSES_ORDER = {*facts.ROW_BY_ROW, "project", "with_columns", "filter", "subquery_alias", "join", "sort"}


def sail_can_scan(scan: FileScan, listing: Listing) -> bool:
    """Whether Sail would find the same files and partition columns, and convert their types."""
    files, roots, depth = listing.files, listing.roots, len(listing.folder_columns)
    if not files or not all(file.path.suffix == ".parquet" and file.size for file in files):
        return False
    if any(re.search(r"[*?\[\]{}%#]", str(path)) for path in (roots if depth else [f.path for f in files])):
        return False
    whole_folder = listing.complete and len(roots) == 1
    if depth and not (whole_folder and all(file.path.parents[depth] == roots[0] for file in files)):
        return False
    try:
        stored = pyarrow.parquet.read_schema(files[0].path)
    except (pa.ArrowException, OSError):
        return False
    # Sail would spell a column as the file does, and Spark spells it as the user's schema does.
    spellings = {name.lower(): name for name in stored.names}
    if any(spellings.get(name.lower(), name) != name for name in scan.data.names):
        return False
    # Sail would take a time that is stored with no zone, as Spark's own are, for a local one and not for UTC.
    zones = {field.name: str(field.type).count("tz=") for field in stored}
    if any(str(field.type).count("tz=") > zones.get(field.name, math.inf) for field in scan.data):
        return False
    return not re.search(r"dictionary<|uint|fixed_size|halffloat", " ".join(map(str, stored.types)))


def sail_frame(session: Any, scan: FileScan, listing: Listing) -> Any:
    # Sail cannot make a null, a date or a fraction of a folder's name, so those are read as text and cast.
    awkward = {
        field.name: from_arrow_type(field.type)
        for index, field in enumerate(scan.folders)
        if field.type not in (pa.int32(), pa.int64(), pa.string())
        or any(file.folder_values[index] is None for file in scan.files)
    }
    folders = pa.schema([f.with_type(pa.string()) if f.name in awkward else f for f in scan.folders])
    scan = replace(scan, folders=folders)
    twin = save_scan(session, scan)
    found = listing.roots if folders else _few_paths(scan, scan_folder(session) / f"{twin}-files")
    paths = list(map(str, found))
    schema = from_arrow_schema(scan.schema, prefer_timestamp_ntz=True)
    options = {TWIN: twin, _STAMP: _stamp(paths)}
    if len(scan.files) > 1 or scan.files[0].size >= _NEVER_CUT_BYTES:
        options[_IN_PIECES] = "true"
    frame: Any = DataFrame(plan.DataSource("parquet", schema.json(), options, paths), session)
    for name, kind in awkward.items():
        text = F.col(plans.quoted(name))
        frame = frame.withColumn(name, F.when(text != NULL_FOLDER, text).cast(kind))
    return frame


def choose_scans(root: plans.Relation) -> None:
    waiting = [(root, True)]
    while waiting:
        relation, order_shows = waiting.pop()
        kind, source = plans.kind_of(relation), relation.read.data_source
        # Sail looks for the files again at each query, and takes a path that has gone for an empty table.
        if TWIN in source.options and (
            (order_shows and _IN_PIECES in source.options) or source.options[_STAMP] != _stamp(source.paths)
        ):
            source.CopyFrom(proto.Read.DataSource(format=FORMAT, paths=[source.options[TWIN]]))
        hidden = kind in _HIDES_ORDER or (kind == "project" and _sums_up(relation))
        passed_on = not hidden and (order_shows or kind not in _PASSES_ORDER)
        waiting += [(child, passed_on or _may_see_order(relation)) for child in plans.inputs_of(relation)]


def _sums_up(project: plans.Relation) -> bool:
    """As select(sum(...)) does, which is an aggregate of all the rows."""
    for expression in plans.expressions_of(project):
        words = SqlText(expression.expression_string.expression).words
        called = {word for word, after in pairwise(words) if after == "(" and "select" not in words}
        if _TOTALS & {*called, expression.unresolved_function.function_name.lower()}:
            return True
    return False


def _may_see_order(relation: plans.Relation) -> bool:
    return bool(facts.functions_of(relation) & {"over", *facts.READS_IN_ORDER, *facts.SEES_POSITION}) or any(
        expression.HasField("window") or expression.HasField("common_inline_user_defined_function")
        for expression in plans.expressions_of(relation)
    )


def _few_paths(scan: FileScan, folder: Path) -> list[Path]:
    """Sail is slow to plan for many paths, so it is given one folder of links instead."""
    files = [file.path for file in scan.files]
    if len(files) <= _FEW_FILES:
        return files
    try:
        folder.mkdir()
        for rank, file in enumerate(files):
            os.symlink(file, f"{folder}/{rank:06}.parquet")
    except OSError:  # Windows lets few users make links
        return files
    return [folder]


def _stamp(paths: list[str]) -> str:
    """Changes when one of these does, or anything directly in them."""
    try:
        inside = [entry.path for path in paths if os.path.isdir(path) for entry in os.scandir(path)]
        return str(sum(os.stat(path).st_mtime_ns for path in [*paths, *inside]))
    except OSError:
        return uuid.uuid4().hex
