"""`df.write`. Every file is written to a hidden staging folder, and moved into place only once all exist."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.errors import AnalysisException, IllegalArgumentException

from emberglass_engine.sql.bridge import write_partitions
from emberglass_engine.sql.files.options import READ_OPTIONS, Options
from emberglass_engine.sql.files.outputs import OUTPUTS
from emberglass_engine.sql.files.reader import arrow_schema, session_zone
from emberglass_engine.sql.files.scan import refuse_duplicates
from emberglass_engine.sql.files.write_task import WriteTask
from emberglass_engine.storage.paths import local_path

_MODES = {"errorifexists": "error", "default": "error"} | {
    m: m for m in ("error", "append", "overwrite", "ignore")
}


def save_mode(text: str | None) -> str:
    if (mode := _MODES.get((text or "error").lower())) is None:
        raise IllegalArgumentException(f"Unknown save mode {text!r}. Use overwrite, append, ignore or error.")
    return mode


def output_folder(path: str | None) -> Path:
    if not path:
        raise IllegalArgumentException("To write files, give the path of a folder.")
    return local_path(path).resolve()


def write_files(
    df: Any,
    format: str,
    target: Path,
    mode: str,
    given: Mapping[str, str | None],
    partition_by: Sequence[str],
    table: bool = False,
    within: pa.Table | None = None,
) -> None:
    """`within` is one row of values for the first partition columns. Only that folder is overwritten."""
    session = df.sparkSession
    options = Options(f"writing {format}", given, session.conf.settings)
    options.accept("path", "inferSchema", *READ_OPTIONS if table else ())
    schema = arrow_schema(df.schema)
    refuse_duplicates(schema.names)
    keys = partition_columns(schema, partition_by)
    zone = session_zone(session)
    output = OUTPUTS[format](options, pa.schema([field for field in schema if field.name not in keys]), zone)
    default = options.settings.get("spark.sql.sources.partitionOverwriteMode", "static").lower()
    dynamic = options.choice("partitionOverwriteMode", default, "static", "dynamic") == "dynamic"
    limit = options.integer(
        "maxRecordsPerFile", int(options.settings.get("spark.sql.files.maxRecordsPerFile", 0))
    )
    options.refuse_the_rest()
    if target.exists():
        if mode == "ignore":
            return
        _check_existing(target, mode)
    janitor = session.sparkContext._janitor
    with _staging(target) as staging:
        task = WriteTask(staging / "new", str(uuid.uuid4()), output, schema, keys, zone, limit)
        task.staging.mkdir()
        # If this process is killed, half-written files go. Never so once old data may be in there.
        janitor.watch(staging)
        try:
            write_partitions(df, task)
        finally:
            janitor.forget(staging)
        # As in Spark, the first partition leaves a file even when it has no rows.
        if not keys and not any(task.staging.glob("part-00000-*")):
            with output.open(task.path("", 0, 0)):
                pass
        (task.staging / "_SUCCESS").touch()
        if target.exists():
            _check_existing(target, mode)
        with _explained(target):
            sources = _sources(task, mode, dynamic, within) if target.is_dir() else [task.staging]
            _commit([(source, target / source.relative_to(task.staging)) for source in sources], staging)
    session._cache.forget_tables()


def partition_columns(schema: pa.Schema, names: Sequence[str]) -> list[str]:
    fields = {field.name.lower(): field for field in schema}
    refuse_duplicates(names)
    for name in names:
        if name.lower() not in fields:
            raise AnalysisException(f"The partition column `{name}` is not among the columns {schema.names}.")
        if pa.types.is_nested(kind := fields[name.lower()].type) or pa.types.is_binary(kind):
            raise AnalysisException(
                f"`{name}` cannot be a partition column: its values cannot name a folder."
            )
    if len(names) == len(schema):
        raise AnalysisException("There is no column to write: at least one must be left out of partitionBy.")
    return [fields[name.lower()].name for name in names]


def _check_existing(target: Path, mode: str) -> None:
    if mode in ("error", "ignore"):
        raise AnalysisException(
            f"[PATH_ALREADY_EXISTS] {target} already exists. Use .mode('overwrite') to replace it, or "
            ".mode('append') to add to it."
        )
    if mode == "append" and not target.is_dir():
        raise AnalysisException(f"{target} is a file, and Spark appends only to a folder of part files.")
    if mode == "overwrite" and any(
        kept.resolve().is_relative_to(target) for kept in (Path.cwd(), Path.home())
    ):
        raise AnalysisException(
            f"Overwriting {target} would delete everything in it, and it holds your working or home folder. "
            "Write to a folder of its own, such as 'output'."
        )


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """A hidden folder beside the target, so that a move is a rename."""
    staging = target.parent / f".emberglass-{uuid.uuid4().hex}"
    with _explained(target):
        staging.mkdir(parents=True)
    try:
        yield staging
    except BaseException:
        # Old data is under here only if even putting it back has failed.
        if not any(staging.glob("old-*")):
            shutil.rmtree(staging, ignore_errors=True)
        raise
    shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AnalysisException(f"Cannot write to {target}, which is unchanged: {error.strerror}.") from None


def _sources(task: WriteTask, mode: str, dynamic: bool, within: pa.Table | None) -> list[Path]:
    """What goes into a folder that exists: files to append, partition folders to replace, or the whole."""
    depth = len(task.partition_by)
    if mode == "append":
        return [path for path in task.staging.rglob("*") if path.is_file()]
    if dynamic and depth > (0 if within is None else within.num_columns):
        return list(task.staging.glob("/".join("*" * depth)))
    folder = task.staging / ("" if within is None else task.folder_of(within))
    # With no rows it is missing, and must still replace the old one.
    folder.mkdir(parents=True, exist_ok=True)
    return [folder]


def _commit(moves: list[tuple[Path, Path]], staging: Path) -> None:
    """All of the moves or none. What they replace is kept in the staging folder until the end."""
    with ExitStack() as undo:
        for number, (source, destination) in enumerate(moves):
            destination.parent.mkdir(parents=True, exist_ok=True)
            if destination.exists():
                undo.callback(destination.rename(staging / f"old-{number}").rename, destination)
            undo.callback(source.rename(destination).rename, source)
        undo.pop_all()
