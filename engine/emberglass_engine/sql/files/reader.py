"""`spark.read`: from a format, options and paths, or an RDD of lines, to a DataFrame."""

import json
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql.connect import plan
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from emberglass_engine.sql.files import notices, parquet_plans, pruning
from emberglass_engine.sql.files.blocks import save_records
from emberglass_engine.sql.files.columnar import OrcFormat, ParquetFormat, spark_schema
from emberglass_engine.sql.files.csv_format import CsvFormat
from emberglass_engine.sql.files.formats import Format, TextFormat
from emberglass_engine.sql.files.json_format import JsonFormat
from emberglass_engine.sql.files.listing import Listing, Selection, folder_types
from emberglass_engine.sql.files.options import WRITE_OPTIONS, Options
from emberglass_engine.sql.files.scan import FileScan, Storage
from emberglass_engine.sql.files.source import FORMAT, Scan, save_scan, scan_folder
from emberglass_engine.sql.files.splits import MAX_PARTITION_BYTES, Partition, UnreadableFileError

FORMATS: dict[str, Any] = {
    "csv": CsvFormat,
    "json": JsonFormat,
    "text": TextFormat,
    "parquet": ParquetFormat,
    "orc": OrcFormat,
}
_SIZED_TEXT_IN_DDL = re.compile(r"(?P<name>`[^`]*`)|\b(?:var)?char\(\d+\)", re.I)
_SIZED_TEXT_IN_JSON = re.compile(r'(?P<name>"name": ?"(?:[^"\\]|\\.)*")|(?<=")(?:var)?char\(\d+\)')


def format_name(session: Any, given: str | None) -> str:
    name = (given or session.conf.settings.get("spark.sql.sources.default", "parquet")).lower()
    return re.sub(r"^(com\.databricks\.spark|org\.apache\.spark\.sql)\.", "", name)


def session_zone(session: Any) -> str:
    return str(session.conf.get("spark.sql.session.timeZone"))


def with_plain_strings(schema: str) -> str:
    """CHAR(n) and VARCHAR(n) become strings. A column's name may look like one, and stays."""
    sized = _SIZED_TEXT_IN_JSON if schema.lstrip().startswith("{") else _SIZED_TEXT_IN_DDL
    return sized.sub(lambda found: found["name"] or "string", schema)


def parse_schema(session: Any, text: str | None) -> pa.Schema | None:
    """A reader's schema, which is JSON or DDL."""
    if not text:
        return None
    is_json, text = text.lstrip().startswith("{"), with_plain_strings(text)
    struct = StructType.fromJson(json.loads(text)) if is_json else session._parse_ddl(text)
    if not isinstance(struct, StructType):
        raise AnalysisException(f"A schema names each column and its type, as in 'age INT', unlike {text!r}.")
    return arrow_schema(struct)


def arrow_schema(struct: StructType) -> pa.Schema:
    return spark_schema(to_arrow_schema(struct, timezone="UTC"))


@dataclass(frozen=True)
class Request:
    """What the user asked to read."""

    session: Any
    format: str
    options: Mapping[str, str | None]
    schema: pa.Schema | None

    def files(self, paths: Sequence[str]) -> Any:
        scan, listing = self.scan(paths)
        if self.format == "parquet" and parquet_plans.sail_can_scan(scan, listing):
            return parquet_plans.sail_frame(self.session, scan, listing)
        return frame(self.session, scan)

    def table(self, storage: Storage, partition_by: Sequence[str]) -> FileScan:
        scan, listing = self.scan([str(storage.folder)], table=True)
        if self.schema and partition_by and not listing.folder_columns:
            folders = pa.schema(map(self.schema.field, partition_by))
            scan = replace(scan, folders=folders).with_schema(self.schema)
        return replace(scan, storage=replace(storage, partition_by=scan.folders.names))

    def scan(self, paths: Sequence[str], table: bool = False) -> tuple[FileScan, Listing]:
        try:
            return self._scan(paths, table)
        except UnreadableFileError as error:
            raise AnalysisException(str(error)) from None
        except OSError as error:
            raise AnalysisException(f"[FAILED_READ_FILE] Cannot read {', '.join(paths)}: {error}") from None

    def _scan(self, paths: Sequence[str], table: bool) -> tuple[FileScan, Listing]:
        options, format = self._format()
        options.accept(*WRITE_OPTIONS if table else ())
        path = options.get("path")
        if not (paths := [*paths, *([path] if path else [])]):
            raise AnalysisException(f"To read {self.format}, give a path: spark.read.{self.format}('...').")
        zone = session_zone(self.session)
        selection = Selection.of(paths, options, zone)
        options.refuse_the_rest()
        listing = selection.list()
        if self.schema is None and self.format != "text" and not listing.files:
            raise AnalysisException(
                f"[UNABLE_TO_INFER_SCHEMA] {', '.join(paths)} holds no file to read. Names that start with "
                "_ or a dot are skipped, and so are folders within folders unless recursiveFileLookup=True."
            )
        typed = options.setting("spark.sql.sources.partitionColumnTypeInference.enabled", True)
        scan = FileScan(
            format,
            listing.files,
            data=pa.schema([]),
            folders=pa.schema(listing.folder_fields(folder_types(zone) if typed else None)),
            zone=zone,
            cores=self.session.sparkContext.defaultParallelism,
            partition_bytes=_bytes(options.settings.get("spark.sql.files.maxPartitionBytes")),
            live=selection if table else None,
        ).with_schema(self.schema)
        notices.explain(scan, options)
        return scan, listing

    def lines(self, rdd: Any) -> Any:
        """The workers save the RDD's records and infer their types, and the server parses them."""
        options, format = self._format()
        options.refuse_the_rest()
        stem = scan_folder(self.session) / uuid.uuid4().hex
        files = rdd.mapPartitionsWithIndex(partial(save_records, stem)).collect()
        if isinstance(format, CsvFormat):
            format = replace(format, multiline=False)
            format = replace(format, rdd_header=format.first_record(files) if format.header else None)
        scan = FileScan(format, files, pa.schema([]), pa.schema([]), session_zone(self.session), cores=1)

        def on_workers(function: Any, partitions: Sequence[Partition]) -> Any:
            return rdd.context.parallelize(partitions, max(len(partitions), 1)).map(function).collect()

        return frame(self.session, scan.with_schema(self.schema, on_workers))

    def _format(self) -> tuple[Options, Format]:
        options = Options(f"reading {self.format}", self.options, self.session.conf.settings)
        if self.format != "csv":
            # Often carried over from CSV, and harmless: these formats name their own columns and types.
            options.accept("header", "inferSchema")
        if options.text("samplingRatio", "1") not in ("1", "1.0"):
            raise AnalysisException("samplingRatio is not supported: types come from every row. Remove it.")
        # When reading, Spark too goes by the file's name.
        options.accept("compression")
        return options, FORMATS[self.format].of(options, session_zone(self.session))


def frame(session: Any, scan: Scan) -> Any:
    return DataFrame(plan.DataSource(FORMAT, paths=[publish(session, scan)]), session)


def publish(session: Any, scan: Scan, in_view: bool = False) -> str:
    name = save_scan(session, scan)
    if isinstance(scan, FileScan):
        pruning.watch(session, name, scan, in_view)
    return name


def _bytes(setting: str | None) -> int:
    if setting is None:
        return MAX_PARTITION_BYTES
    if not (found := re.fullmatch(r"([1-9]\d*)\s*([kmgt]?)b?", setting.lower())):
        raise AnalysisException(
            f"spark.sql.files.maxPartitionBytes must be a size such as 64m, not {setting!r}."
        )
    return int(found[1]) << 10 * " kmgt".index(found[2] or " ")
