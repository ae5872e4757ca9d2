"""Which files a path means, and the partition columns that folders such as year=2024/ stand for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException, IllegalArgumentException

from emberglass_engine.api.failures import PathError
from emberglass_engine.sql.files.csv_types import CellTypes
from emberglass_engine.sql.files.options import Options
from emberglass_engine.sql.files.splits import Split
from emberglass_engine.sql.files.time_parsing import TIMESTAMP, TimeFormats
from emberglass_engine.storage.paths import HADOOP_CODECS, expand_braces, local_path, matching_paths

NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
# The last is Hadoop's name for a file that it has only half copied.
_HIDDEN = re.compile(r"\..*|_[^=]*|.*\._COPYING_", re.S)


@dataclass(frozen=True)
class Listing:
    roots: list[Path]
    files: list[Split]
    folder_columns: list[str]
    # Whether these are simply all the visible files under the roots.
    complete: bool

    def folder_fields(self, types: CellTypes | None) -> list[pa.Field]:
        fields = []
        for index, name in enumerate(self.folder_columns):
            values = pa.array([file.folder_values[index] for file in self.files], pa.string())
            kind = types.widen(pa.null(), values) if types else pa.string()
            fields.append(pa.field(name, pa.string() if kind in (pa.bool_(), pa.null()) else kind))
        return fields


@dataclass(frozen=True)
class Selection:
    paths: tuple[Path, ...]
    recursive: bool = False
    name_pattern: str | None = None
    base: Path | None = None
    after: float = float("-inf")
    before: float = float("inf")

    @classmethod
    def of(cls, paths: Sequence[str], options: Options, zone: str) -> "Selection":
        options.only(ignoreCorruptFiles="false", ignoreMissingFiles="false")
        base = options.get("basePath")
        return cls(
            tuple(root.absolute() for path in paths for root in _matches(path)),
            options.flag("recursiveFileLookup"),
            options.get("pathGlobFilter"),
            local_path(base).absolute() if base else None,
            _moment(options, "modifiedAfter", zone, float("-inf")),
            _moment(options, "modifiedBefore", zone, float("inf")),
        )

    def list(self) -> Listing:
        everything = [(root, file) for root in self.paths for file in _visible_files(root)]
        values_in = cache(self._folder_values)
        found = [
            (root, file, values_in(file.parent if root == file else root, file.parent))
            for root, file in everything
        ]
        if any(values for _, _, values in found):
            found = [entry for entry in found if entry[2]]
        elif not self.recursive:
            found = [entry for entry in found if entry[0] in (entry[1], entry[1].parent)]
        layouts = {tuple(name.lower() for name in values): file for _, file, values in found}
        if len(layouts) > 1:
            raise AnalysisException(
                "[CONFLICTING_PARTITION_COLUMN_NAMES] These files lie in folders of different partition "
                f"columns, so they are not one table: {' and '.join(map(str, list(layouts.values())[:2]))}."
            )
        files = [
            Split(file, 0, file.stat().st_size, tuple(values.values()))
            for _, file, values in found
            if self._wants(file)
        ]
        return Listing(
            list(self.paths), files, list(found[0][2]) if found else [], len(files) == len(everything)
        )

    def _folder_values(self, root: Path, folder: Path) -> dict[str, str | None]:
        base = self.base or root
        if not folder.is_relative_to(base):
            raise IllegalArgumentException(f"The basePath {base} does not hold {folder}.")
        parts = [] if self.recursive else folder.relative_to(base).parts
        pairs = [part.split("=", 1) for part in parts if "=" in part[1:]]
        return {unquote(name): None if value == NULL_FOLDER else unquote(value) for name, value in pairs}

    def _wants(self, file: Path) -> bool:
        if self.name_pattern is not None:
            patterns = expand_braces(self.name_pattern.replace("[^", "[!"))
            if not any(fnmatchcase(file.name, pattern) for pattern in patterns):
                return False
        if file.suffix in HADOOP_CODECS or file.suffix == ".zstd":
            raise AnalysisException(
                f"{file.name} cannot be read: only .gz and .bz2 compression is supported."
            )
        return self.after < file.stat().st_mtime < self.before


def folder_types(zone: str) -> CellTypes:
    return CellTypes(TimeFormats(zone, timestamp="yyyy-MM-dd HH:mm:ss[.S]"), {})


def _matches(text: str) -> list[Path]:
    local_path(text)
    try:
        return matching_paths(text)
    except PathError as error:
        raise AnalysisException(f"[PATH_NOT_FOUND] {error}") from None


def _visible_files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield from [path] if path.exists() else []
        return
    for entry in sorted(path.iterdir()):
        if not _HIDDEN.fullmatch(entry.name):
            yield from _visible_files(entry)


def _moment(options: Options, name: str, zone: str, default: float) -> float:
    if (text := options.get(name)) is None:
        return default
    micros = TimeFormats(options.text("timeZone", zone)).parse(pa.array([text]), TIMESTAMP)[0].value
    if micros is None:
        raise IllegalArgumentException(f"The option {name} must look like 2024-06-01T13:00:00, not {text!r}.")
    return float(micros / 1e6)
