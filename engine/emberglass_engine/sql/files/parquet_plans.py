"""Parquet goes to Sail's own scan where it can, since that skips the data that a query does not need.

Each such scan names a twin of ours, which takes over when Sail's would give other rows than Spark's.
"""

import re
from dataclasses import replace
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

TWIN = "emberglass.scan"
_STAMP = "emberglass.stamp"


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
    found = listing.roots if folders else _named_in_order(scan, scan_folder(session) / f"{twin}-files")
    paths = list(map(str, found))
    schema = from_arrow_schema(scan.schema, prefer_timestamp_ntz=True)
    options = {TWIN: twin, _STAMP: _stamp(paths)}
    frame: Any = DataFrame(plan.DataSource("parquet", schema.json(), options, paths), session)
    for name, kind in awkward.items():
        text = F.col(plans.quoted(name))
        frame = frame.withColumn(name, F.when(text != NULL_FOLDER, text).cast(kind))
    return frame


def replace_stale_scans(root: plans.Relation) -> None:
    """Sail looks for the files again at each query, and takes a path that has gone for an empty table."""
    for relation in plans.relations_in(root):
        source = relation.read.data_source
        if TWIN in source.options and source.options[_STAMP] != _stamp(source.paths):
            source.CopyFrom(proto.Read.DataSource(format=FORMAT, paths=[source.options[TWIN]]))


def _named_in_order(scan: FileScan, folder: Path) -> list[Path]:
    """Sail reads files in the order of their names, so it is given links whose names have Spark's order."""
    files = [split.path for split in scan.splits]
    if files == sorted(files):
        return files
    links = [folder / f"{rank:06}.parquet" for rank in range(len(files))]
    try:
        folder.mkdir()
        for link, file in zip(links, files, strict=True):
            link.symlink_to(file)
    except OSError:  # Windows lets few users make links
        return files
    return links


def _stamp(paths: list[str]) -> str:
    try:
        return str(sum(Path(path).stat().st_mtime_ns for path in paths))
    except OSError:
        return "gone"
