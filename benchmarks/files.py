"""Every DataFrame reader and writer, on ordinary and awkward files, at one size and at ten times that."""

import gzip
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks.workload import Workload

SIZES = (50_000, 500_000)
Program = Callable[[Any, int], Any]
Lines = Callable[[int], Iterable[str]]
Input = Callable[[Path, int], object]

HEADER = "id,shop,day,price,units"
SCHEMA = "id int, shop string, day date, price double, units int"
ORDER_CELLS = "id, user.name, xxhash64(user.tags, items.sku, items.price)"  # our hash() takes no array
WIDTH = 500


# The files


def moment(i: int) -> datetime:
    return datetime(2024, 1, 1) + timedelta(seconds=i * 7919 % 31_000_000)


def sale(i: int) -> dict[str, Any]:
    day = f"2024-{i % 12 + 1:02}-{i % 28 + 1:02}"
    return {"id": i, "shop": f"shop {i * 31 % 200}", "day": day, "price": i * 7 % 9999 / 100, "units": i % 9}


def sale_line(i: int) -> str:
    return ",".join(map(str, sale(i).values()))


def order(i: int) -> dict[str, Any]:
    items = [{"sku": f"item {(i + k) % 97}", "price": k + 0.5} for k in range(i % 4)]
    return {"id": i, "user": {"name": f"user {i % 999}", "tags": ["a", "b"][: i % 3]}, "items": items}


def lines(make: Lines) -> Input:
    def write(path: Path, n: int) -> None:
        data = "".join(f"{line}\n" for line in make(n)).encode()
        path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)

    return write


def csv(header: str, line: Callable[[int], str], fewer: int = 1) -> Input:
    return lines(lambda n: chain([header], map(line, range(n // fewer))))


def json_lines(record: Callable[[int], Any]) -> Input:
    return lines(lambda n: (json.dumps(record(i)) for i in range(n)))


def columnar(path: Path, n: int) -> None:
    import pyarrow.orc
    import pyarrow.parquet

    table = pyarrow.Table.from_pylist([sale(i) for i in range(n)])
    (pyarrow.orc if path.suffix == ".orc" else pyarrow.parquet).write_table(table, str(path))


def small_files(write: Input, name: str) -> Input:
    """1,000 files at the larger size. They differ in length, as real ones do."""

    def write_all(folder: Path, n: int) -> None:
        for index in range(n // 500):
            path = folder / name.format(index, index % 50)
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path, 10 + index % 7)

    return write_all


def broken(line: Callable[[int], str]) -> Callable[[int], str]:
    """One line in a hundred is cut short."""
    return lambda i: line(i)[:14] if i % 100 == 99 else line(i)


INPUTS: dict[str, Input] = {
    "sales.csv": csv(HEADER, sale_line),
    "sales.csv.gz": csv(HEADER, sale_line),
    "quoted.csv": csv("id,name,note", lambda i: f'{i},"Lee, {i}","says ""hi""\nto {i % 99}"'),
    "escaped.csv": csv("id,note", lambda i: rf'{i},"says \"hi\" to {i}"'),
    "padded.csv": csv(HEADER, lambda i: f'{i}, "shop, {i % 200}", 2024-01-02, {i / 4}, {i % 9}'),
    "latin.csv": lambda path, n: path.write_bytes(b"".join(b"%d;Zo\xeb %d\n" % (i, i) for i in range(n))),
    "times.csv": csv("id,at", lambda i: f"{i},{moment(i)}"),
    "formats.csv": csv("id,day,at", lambda i: f"{i},{moment(i):%d/%m/%Y,%d %b %Y %I:%M %p}"),
    "broken.csv": csv(HEADER, broken(sale_line)),
    "wide.csv": csv(
        ",".join(f"c{k}" for k in range(WIDTH)), lambda i: ",".join(map(str, range(i, i + WIDTH))), 100
    ),
    "long.csv": csv("id,text", lambda i: f'{i},"{f"word {i}, " * 1000}"', 100),
    "flat.json": json_lines(sale),
    "nested.json": json_lines(order),
    "times.json": json_lines(lambda i: {"id": i, "at": moment(i).isoformat(), "price": i / 4}),
    "mixed.json": json_lines(lambda i: sale(i) | ({"units": "none"} if i % 100 == 99 else {})),
    "tweets.json": json_lines(lambda i: {"id": 10**18 + i, "text": f'"Zo\u00eb" {i}', "likes": i % 99}),
    "broken.json": lines(lambda n: map(broken(lambda i: json.dumps(sale(i))), range(n))),
    "array.json": lines(lambda n: [json.dumps([order(i) for i in range(n // 5)], indent=2)]),
    "sales.parquet": columnar,
    "sales.orc": columnar,
    "small-csv": small_files(csv(HEADER, sale_line), "{}.csv"),
    "small-json": small_files(json_lines(sale), "{}.json"),
    "small-parquet": small_files(columnar, "{}.parquet"),
    "folders-csv": small_files(csv(HEADER, sale_line), "week={1}/{0}.csv"),
    "folders-parquet": small_files(columnar, "week={1}/{0}.parquet"),
}


@cache
def input_writer(name: str, n: int) -> Callable[[Path], Any]:
    return lambda folder: INPUTS[name](folder / f"{n}-{name}", n)


# The programs


def checksum(frame: Any, cells: str = "*") -> Any:
    """Depends on every cell, so that no engine can skip a column."""
    return frame.dtypes, tuple(frame.selectExpr("count(*)", f"sum(hash({cells}))").first())


def read(name: str, format: str = "", cells: str = "*", **options: Any) -> tuple[str, Program]:
    """The input that a program needs, and the program."""
    format = format or name.removesuffix(".gz").replace("-", ".").rpartition(".")[2]
    return name, lambda spark, n: checksum(spark.read.load(f"{n}-{name}", format, **options), cells)


def sales(spark: Any, n: int) -> Any:
    return spark.range(n).selectExpr(
        "id",
        "concat('shop ', id % 200) AS shop",
        "date_add(DATE '2024-01-01', CAST(id % 365 AS INT)) AS day",
        "id % 9999 / 100 AS price",
        "id % 9 AS units",
    )


def columns(*expressions: str, fewer: int = 1) -> Program:
    return lambda spark, n: spark.range(n // fewer).selectExpr("id", *expressions)


class Later:
    """An answer that is worked out when it is compared, which is after the clock has stopped."""

    def __init__(self, answer: Callable[[], Any]) -> None:
        self.answer = answer

    def __repr__(self) -> str:
        return repr(self.answer())


def write(format: str, source: Program = sales, **options: Any) -> Program:
    def program(spark: Any, n: int) -> Later:
        folder = tempfile.mkdtemp(dir=os.getcwd())
        source(spark, n).write.save(folder, format, "overwrite", **options)

        def written() -> Any:
            # CSV and JSON are compared as lines, so that they must agree to the letter.
            answer = checksum(spark.read.load(folder, format if format in ("parquet", "orc") else "text"))
            shutil.rmtree(folder)
            return answer

        return Later(written)

    return program


def table(spark: Any, n: int) -> Any:
    name = f"sales_{os.getpid()}"  # the contenders share a warehouse
    sales(spark, n).write.saveAsTable(name)
    sales(spark, n // 10).write.insertInto(name)
    answer = checksum(spark.table(name))
    spark.sql(f"DROP TABLE {name}")
    return answer


def from_rdd(spark: Any, n: int) -> Any:
    return checksum(spark.read.json(spark.sparkContext.textFile(f"{n}-flat.json")))


def in_sql(spark: Any, n: int) -> Any:
    return checksum(spark.sql(f"SELECT id, price FROM parquet.`{n}-sales.parquet` WHERE units = 3"))


@cache
def tuples(n: int) -> list[tuple[Any, ...]]:
    return [tuple(sale(i).values()) for i in range(n)]


@cache
def pandas_frame(n: int) -> Any:
    import pandas

    return pandas.DataFrame(tuples(n), columns=HEADER.split(","))


def fetched(fetch: Callable[[Any], Any]) -> Program:
    def program(spark: Any, n: int) -> Later:
        rows = fetch(sales(spark, n))
        return Later(lambda: rows.to_csv() if hasattr(rows, "to_csv") else rows)

    return program


WIDE = columns(*(f"id + {k} AS c{k}" for k in range(WIDTH)), fewer=100)
LONG = columns("repeat(concat('word ', id, ', '), 1000) AS text", fewer=100)
QUOTED = columns("concat('says \"hi\",\\nto ', id) AS note")
TIMES = columns("timestamp_seconds(1700000000 + id * 61) AS at", "id * 12345.678D AS large")
NESTED = columns("named_struct('name', concat('user ', id), 'tags', array(id, 7)) AS user", "map('k', id) m")

READERS: dict[str, tuple[str, Program]] = {
    "CSV, inferred": read("sales.csv", header=True, inferSchema=True),
    "CSV, with a schema": read("sales.csv", schema=SCHEMA, header=True),
    "CSV, the first columns": read("sales.csv", schema="id int, shop string", header=True),
    "CSV, gzip": read("sales.csv.gz", header=True, inferSchema=True),
    "CSV, quoted over lines": read("quoted.csv", header=True, multiLine=True, escape='"'),
    "CSV, escaped quotes": read("escaped.csv", header=True),
    "CSV, padded": read("padded.csv", header=True, inferSchema=True, ignoreLeadingWhiteSpace=True),
    "CSV, Latin-1": read("latin.csv", sep=";", encoding="ISO-8859-1"),
    "CSV, timestamps": read("times.csv", header=True, inferSchema=True, timeZone="Europe/Paris"),
    "CSV, date formats": read(
        "formats.csv",
        schema="id int, day date, at timestamp",
        header=True,
        dateFormat="dd/MM/yyyy",
        timestampFormat="dd MMM yyyy hh:mm a",
    ),
    "CSV, malformed rows": read("broken.csv", schema=SCHEMA, header=True, mode="DROPMALFORMED"),
    "CSV, wide": read("wide.csv", header=True, inferSchema=True),
    "CSV, long strings": read("long.csv", header=True, inferSchema=True),
    "CSV, small files": read("small-csv", header=True, inferSchema=True),
    "CSV, partition folders": read("folders-csv", schema=SCHEMA, header=True),
    "JSON, flat": read("flat.json"),
    "JSON, nested": read("nested.json", cells=ORDER_CELLS),
    "JSON, timestamps and decimals": read(
        "times.json", cells="id, at, string(price)", schema="id int, at timestamp, price decimal(12,2)"
    ),
    "JSON, inferTimestamp": read("times.json", inferTimestamp=True),
    "JSON, mixed types": read("mixed.json"),
    "JSON, long ids and escapes": read("tweets.json"),
    "JSON, malformed rows": read("broken.json"),
    "JSON, multiLine": read("array.json", cells=ORDER_CELLS, multiLine=True),
    "JSON, small files": read("small-json"),
    "JSON, from an RDD": ("flat.json", from_rdd),
    "text": read("sales.csv", "text"),
    "text, whole files": read("small-csv", "text", wholetext=True),
    "Parquet": read("sales.parquet"),
    "Parquet, in SQL": ("sales.parquet", in_sql),
    "Parquet, small files": read("small-parquet"),
    "Parquet, partition folders": read("folders-parquet"),
    "ORC": read("sales.orc"),
}
WRITERS: dict[str, Program] = {
    "write CSV": write("csv"),
    "write CSV, gzip": write("csv", compression="gzip"),
    "write CSV, quoted": write("csv", QUOTED),
    "write CSV, timestamps and large numbers": write("csv", TIMES),
    "write CSV, wide": write("csv", WIDE),
    "write CSV, long strings": write("csv", LONG),
    "write CSV, partitionBy": write("csv", partitionBy="units"),
    "write JSON": write("json"),
    "write JSON, quoted": write("json", QUOTED),
    "write JSON, nested": write("json", NESTED),
    "write text": write("text", lambda spark, n: sales(spark, n).select("shop")),
    "write Parquet": write("parquet"),
    "write Parquet, 200 folders": write("parquet", partitionBy="shop"),
    "write ORC": write("orc"),
    "saveAsTable, insertInto, table": table,
    "createDataFrame from a list": lambda spark, n: checksum(spark.createDataFrame(tuples(n // 5))),
    "createDataFrame from pandas": lambda spark, n: checksum(spark.createDataFrame(pandas_frame(n))),
    "toPandas": fetched(lambda frame: frame.toPandas()),
    "collect": fetched(lambda frame: frame.collect()),
}


def workloads() -> Iterator[Workload]:
    for name, (file, program) in (READERS | {name: ("", each) for name, each in WRITERS.items()}).items():
        for n in SIZES:
            inputs = input_writer(file, n) if file else None
            yield Workload(f"{name} @{n:,}", partial(program, n=n), frames=True, inputs=inputs)  # type: ignore[call-arg]


WORKLOADS = list(workloads())
