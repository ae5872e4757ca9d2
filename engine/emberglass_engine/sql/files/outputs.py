"""How each format is written. An output opens a file and takes tables of rows."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from pyspark.errors import IllegalArgumentException

from emberglass_engine.sql.files.buffers import as_lines, contents, has_blank_edge
from emberglass_engine.sql.files.cells import BLANKS
from emberglass_engine.sql.files.csv_format import check_csv_schema
from emberglass_engine.sql.files.csv_tokens import Dialect
from emberglass_engine.sql.files.formats import check_text_schema
from emberglass_engine.sql.files.json_format import check_json_schema
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.printing import as_json, as_text, concat
from emberglass_engine.sql.files.time_parsing import TimeFormats
from emberglass_engine.storage.paths import open_binary

Write = Callable[[pa.Table], None]


class Output(ABC):
    suffix: str

    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        self.schema = schema

    @abstractmethod
    def open(self, path: Path) -> AbstractContextManager[Write]: ...


class _LineOutput(Output):
    extension: str

    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        super().__init__(options, schema, zone)
        codec = options.get("compression", "codec") or "none"
        codec = re.sub(r"^org\.apache\.hadoop\.io\.compress\.|codec$", "", codec.lower())
        suffixes = {"none": "", "uncompressed": "", "gzip": ".gz", "bzip2": ".bz2"}
        if codec not in suffixes:
            raise IllegalArgumentException(
                f"compression={codec!r} is not supported. Use none, gzip or bzip2."
            )
        self.compression = suffixes[codec]
        self.suffix = self.extension + self.compression
        self.line_end = options.line_separator() or "\n"
        self.encoding = options.encoding()
        self.heading: pa.Array = pa.array([], pa.string())

    @abstractmethod
    def lines(self, batch: pa.RecordBatch) -> pa.Array: ...

    @contextmanager
    def open(self, path: Path) -> Iterator[Write]:
        # Java writes UTF-16 big-endian, after a byte order mark.
        wide = self.encoding in ("utf-16", "utf-32")
        encoder = codecs.getincrementalencoder(f"{self.encoding}-be" if wide else self.encoding)("replace")
        with open_binary(path, "wb") as file:

            def write_lines(lines: pa.Array) -> None:
                if len(lines):
                    data = as_lines(lines, self.line_end)
                    file.write(data if self.encoding == "utf-8" else encoder.encode(bytes(data).decode()))

            def write(table: pa.Table) -> None:
                for batch in table.to_batches(32_768):
                    write_lines(self.lines(batch))

            file.write(codecs.BOM_UTF16_BE if self.encoding == "utf-16" else b"")
            write_lines(self.heading)
            yield write


class TextOutput(_LineOutput):
    extension = ".txt"

    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        check_text_schema(schema)
        options.only(encoding="UTF-8", header="false")
        super().__init__(options, schema, zone)

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        return batch.column(0).fill_null("")


class JsonOutput(_LineOutput):
    extension = ".json"

    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        check_json_schema(schema)
        super().__init__(options, schema, zone)
        options.accept("header", "multiLine")
        self.times = TimeFormats.of(options, zone)
        default = options.setting("spark.sql.jsonGenerator.ignoreNullFields", True)
        self.skip_nulls = options.flag("ignoreNullFields", default)

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        return as_json(batch.to_struct_array(), self.times, self.skip_nulls)


class CsvOutput(_LineOutput):
    extension = ".csv"

    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        check_csv_schema(schema)
        super().__init__(options, schema, zone)
        options.accept("multiLine")
        self.dialect = Dialect.of(options, trim=True)
        self.times = TimeFormats.of(options, zone)
        self.quote_all = options.flag("quoteAll")
        self.quote_quotes = options.flag("escapeQuotes", True)
        self.null_value = options.text("nullValue", "")
        self.empty_value = options.text("emptyValue", '""')
        if options.flag("header"):
            self.heading = self.lines(pa.record_batch([[name] for name in schema.names], schema.names))

    def lines(self, batch: pa.RecordBatch) -> pa.Array:
        cells = [self._cells(column, first=index == 0) for index, column in enumerate(batch.columns)]
        lines = pc.binary_join_element_wise(*cells, self.dialect.separator)
        return lines.filter(pc.not_equal(lines, "")) if len(cells) == 1 else lines

    def _cells(self, values: pa.Array, first: bool) -> pa.Array:
        dialect, texts = self.dialect, as_text(values, self.times)
        if values.type == pa.string() and has_blank_edge(texts):
            texts = pc.ascii_ltrim(texts, BLANKS) if dialect.trim_left else texts
            if dialect.trim_right:
                # Spark trims only what follows some other character.
                trimmed = pc.ascii_rtrim(texts, BLANKS)
                texts = pc.if_else(pc.equal(trimmed, ""), texts, trimmed)
        empty = pc.equal(pc.binary_length(texts), 0).fill_null(False)
        texts = texts.fill_null(self.null_value)
        if dialect.quote:
            special = [dialect.separator, "\n", "\r", self.line_end, *[dialect.quote] * self.quote_quotes]
            starts = [dialect.quote, *[dialect.comment or "#"] * first]
            data = contents(texts)[0].tobytes()
            signs = [re.escape(sign) for sign in special if sign.encode() in data]
            signs += [f"^{re.escape(start)}" for start in starts if start.encode() in data]
            if self.quote_all:
                texts = self._quoted(texts, data)
            elif signs:
                marked, quoted = pc.match_substring_regex(texts, "|".join(signs)), self._quoted(texts, data)
                texts = pc.if_else(marked, quoted, texts) if marked.false_count else quoted
        return pc.if_else(empty, self.empty_value, texts) if empty.true_count else texts

    def _quoted(self, texts: pa.Array, data: bytes) -> pa.Array:
        quote, escape = self.dialect.quote, self.dialect.escape
        for sign in dict.fromkeys([escape, quote]):
            if sign and sign.encode() in data:
                texts = pc.replace_substring(texts, sign, (escape or quote) + sign)
        return concat(quote, texts, quote)


class ParquetOutput(Output):
    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        super().__init__(options, schema, zone)
        options.accept("header", "mergeSchema")
        default = options.settings.get("spark.sql.parquet.compression.codec", "snappy").lower()
        codec = options.choice(
            "compression", default, "snappy", "none", "uncompressed", "gzip", "zstd", "lz4"
        )
        self.codec = codec.replace("uncompressed", "none")
        self.suffix = {"none": "", "gzip": ".gz"}.get(self.codec, f".{self.codec}") + ".parquet"

    @contextmanager
    def open(self, path: Path) -> Iterator[Write]:
        with pyarrow.parquet.ParquetWriter(path, self.schema, compression=self.codec) as file:
            yield file.write_table


class OrcOutput(Output):
    def __init__(self, options: Options, schema: pa.Schema, zone: str) -> None:
        super().__init__(options, schema, zone)
        options.accept("header")
        codec = options.choice("compression", "zstd", "none", "uncompressed", "snappy", "zlib", "lz4")
        self.codec = codec.replace("none", "uncompressed")
        self.suffix = ".orc" if self.codec == "uncompressed" else f".{codec}.orc"

    @contextmanager
    def open(self, path: Path) -> Iterator[Write]:
        import pyarrow.orc

        with pyarrow.orc.ORCWriter(str(path), compression=self.codec) as file:
            file.write(self.schema.empty_table())
            yield file.write


OUTPUTS: dict[str, type[Output]] = {
    "csv": CsvOutput,
    "json": JsonOutput,
    "text": TextOutput,
    "parquet": ParquetOutput,
    "orc": OrcOutput,
}
