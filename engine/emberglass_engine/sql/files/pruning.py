"""Spark parses only the columns that a query uses, so which records are malformed depends on the query.

For the scans where that shows, and for large Parquet files, Sail's optimiser is asked which columns the query
uses before it runs.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from pyspark.errors import AnalysisException

from emberglass_engine.host import host
from emberglass_engine.sql import plans
from emberglass_engine.sql.files.columnar import ParquetFormat
from emberglass_engine.sql.files.csv_format import CsvFormat
from emberglass_engine.sql.files.json_format import JsonFormat
from emberglass_engine.sql.files.malformed import Malformed
from emberglass_engine.sql.files.scan import FileScan
from emberglass_engine.sql.files.source import COLUMNS, FORMAT, load_scan, note_needed_columns

_WORTH_ASKING_BYTES = 4 << 20


@dataclass
class _Watched:
    columns: list[str]
    malformed: Malformed
    # A plan that uses a table or a global view does not show what is behind it.
    in_view: bool
    explained: bool = False


def watch(session: Any, name: str, scan: FileScan, in_view: bool) -> None:
    format = scan.format
    if (
        not isinstance(format, CsvFormat | JsonFormat)
        or scan.from_rdd
        or not format.malformed.shows_in(scan.data)
    ):
        return
    setting = session.conf.settings.get("spark.sql.csv.parser.columnPruning.enabled", "true")
    if isinstance(format, JsonFormat) or (setting.lower() == "true" and not format.multiline):
        _watched(session)[name] = _Watched(scan.schema.names, format.malformed, in_view)


def note_columns(plan: Any, serialized: bytes, session: Any) -> None:
    scans = {
        name: scan for name, scan in _watched(session).items() if scan.in_view or name.encode() in serialized
    }
    if not scans:
        return
    if plan.command.HasField("create_dataframe_view"):
        for scan in scans.values():
            scan.in_view |= plan.command.create_dataframe_view.is_global
        return
    projections = _projections(plan, session) if plan.HasField("root") else []
    for name, scan in scans.items():
        own = [columns for text in projections if (columns := _columns_in(text, scan.columns)) is not None]
        needed = [column for column in scan.columns if not own or any(column in columns for columns in own)]
        if name.encode() in serialized and own and needed == [scan.malformed.column]:
            raise AnalysisException(
                f"[UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN] Spark cannot query only {needed[0]} "
                "from a file. If a JSON record spans several lines, read it with multiLine=True. To look at "
                "the corrupt records, select the other columns too, or cache() the DataFrame first."
            )
        fewer = len(needed) < len(scan.columns) and name.encode() in serialized
        if fewer and scan.malformed.mode == "DROPMALFORMED" and not scan.explained:
            scan.explained = True
            host.notice(
                "Spark parses only the columns that a query uses, so DROPMALFORMED keeps a row whose bad "
                "field is in another column, and count() may count bad rows too. cache() the DataFrame "
                "first to drop the same rows everywhere."
            )
        note_needed_columns(session, name, needed)


def skip_unused_columns(plan: Any, session: Any) -> None:
    """Only where the query reads nothing else, since the optimiser does not say which scan is which."""
    leaf, *others = (each for each in plans.relations_in(plan.root) if not plans.inputs_of(each))
    if others or (source := leaf.read.data_source).format != FORMAT:
        return
    scan = load_scan(session, source.paths[0])
    if not (isinstance(scan, FileScan) and type(scan.format) is ParquetFormat):
        return
    if sum(file.size for file in scan.files) >= _WORTH_ASKING_BYTES:
        found = [_columns_in(text, scan.schema.names) for text in _projections(plan, session)]
        if len(found) == 1 and found[0] is not None:
            source.options[COLUMNS] = json.dumps(found[0])


def _watched(session: Any) -> dict[str, _Watched]:
    watched: dict[str, _Watched] = vars(session).setdefault("_watched_scans", {})
    return watched


def _projections(plan: Any, session: Any) -> list[str]:
    """The column list of each table scan in the optimised plan."""
    query = type(plan)()
    query.CopyFrom(plan)
    if (kind := plan.root.WhichOneof("rel_type")) in ("show_string", "html_string"):
        query.root.CopyFrom(getattr(plan.root, kind).input)
    text = session.client._analyze(method="explain", plan=query, explain_mode="extended").explain_string
    optimised = text.partition("== Optimized Logical Plan ==")[2].partition("== Physical Plan ==")[0]
    return re.findall(r"TableScan: .*? projection=\[(.*?)\](?:, \w+=|$)", optimised, re.M)


def _columns_in(text: str, columns: list[str]) -> list[str] | None:
    """None if the list names a column that is not among these, and so is another table's."""
    rest, found = f"{text}, " if text else "", []
    for column in columns:
        if rest.startswith(f"{column}, "):
            found.append(column)
            rest = rest[len(column) + 2 :]
    return None if rest else found
