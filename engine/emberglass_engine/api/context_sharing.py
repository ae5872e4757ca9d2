"""SparkContext methods that share variables, files and modules with the workers."""

import filecmp
import importlib
import shutil
import sys
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from pyspark import accumulators
from pyspark.errors import PySparkTypeError

from emberglass_engine.api import broadcast
from emberglass_engine.api.context_sources import Sources
from emberglass_engine.api.failures import PathError
from emberglass_engine.api.files import SparkFiles
from emberglass_engine.errors import user_facing
from emberglass_engine.host import host
from emberglass_engine.storage.paths import local_path
from emberglass_engine.storage.readers import file_url
from emberglass_engine.worker.protocol import DropBroadcast

T = TypeVar("T")

_shared_ids = count()
_ADDING: dict[type, Any] = {
    int: accumulators.INT_ACCUMULATOR_PARAM,
    float: accumulators.FLOAT_ACCUMULATOR_PARAM,
    complex: accumulators.COMPLEX_ACCUMULATOR_PARAM,
}
_accumulator_ids = count()


class Sharing(Sources):
    PACKAGE_EXTENSIONS = (".zip", ".egg", ".jar")

    _files: list[str]
    _archives: list[str]

    @user_facing
    def broadcast(self, value: T) -> broadcast.Broadcast[T]:
        """Share a value that tasks only read. They get it as `.value`, and each worker loads it once."""
        self._check_running()
        path, backend = str(self._scratch / f"broadcast-{next(_shared_ids)}"), self._runner.backend
        return broadcast.create(
            path, value, partial(backend.post, partial(backend.tell_workers, DropBroadcast(path)))
        )

    @user_facing
    def accumulator(self, value: T, accum_param: Any = None) -> accumulators.Accumulator[T]:
        """A total that tasks can add to, and only the driver can read."""
        adding = accum_param or next(
            (param for kind, param in _ADDING.items() if isinstance(value, kind)), None
        )
        if adding is None:
            raise PySparkTypeError(
                f"No default accumulator param for type {type(value)}. "
                "Pass an AccumulatorParam that adds these."
            )
        return accumulators.Accumulator(next(_accumulator_ids), value, adding)

    @user_facing
    def addFile(self, path: str, recursive: bool = False) -> None:
        """Give every worker a copy of a file or a download, which SparkFiles.get(name) finds."""
        self._add_file(path, recursive)

    @user_facing
    def addPyFile(self, path: str) -> None:
        """Make a .py file, or the modules in a .zip, importable here and in tasks."""
        copy = str(self._add_file(path))
        if copy.lower().endswith(self.PACKAGE_EXTENSIONS) and copy not in sys.path:
            sys.path.insert(1, copy)
        importlib.invalidate_caches()

    def _add_file(self, path: str, recursive: bool = False) -> Path:
        source, url = self._fetch(path)
        copy = Path(SparkFiles.get(source.name))
        if source.is_dir() and not recursive:
            raise PathError(f"{source} is a folder. To add all of it, pass recursive=True.")
        differs = copy.is_file() and not filecmp.cmp(source, copy, shallow=False)
        if url in self._files:
            if differs:
                host.notice(
                    f"{source.name} has changed since it was added. As on Spark, tasks keep the old copy "
                    "until there is a new SparkContext."
                )
            return copy
        if differs:
            raise PathError(f"Another file named {source.name} was already added.")
        if source.is_dir():
            shutil.copytree(source, copy, dirs_exist_ok=True)
        elif not copy.exists():
            shutil.copy(source, copy)
        self._files.append(url)
        return copy

    @user_facing
    def addArchive(self, path: str) -> None:
        """Unpack a .zip or .tar for every worker, under its own name or the one after a `#`."""
        location, _, alias = str(path).partition("#")
        source, url = self._fetch(location)
        folder = SparkFiles.get(Path(alias).name or source.name)
        try:
            if source.suffix in (".zip", ".jar"):
                shutil.unpack_archive(source, folder, "zip")
            else:
                shutil.unpack_archive(source, folder, filter="data")
        except shutil.ReadError:
            raise PathError(f"Cannot unpack {source}: it is not a .zip, .jar, .tar or .tar.gz.") from None
        self._archives.append(url)

    @property
    def listFiles(self) -> list[str]:
        """The files that were added."""
        return list(self._files)

    @property
    def listArchives(self) -> list[str]:
        """The archives that were added."""
        return list(self._archives)

    @user_facing
    def setCheckpointDir(self, dirName: str) -> None:
        """Choose the folder under which rdd.checkpoint() saves."""
        self._checkpoints.set_folder(local_path(dirName))

    def getCheckpointDir(self) -> str | None:
        """The folder in which checkpoints are saved, if one was chosen."""
        return file_url(folder) if (folder := self._checkpoints.folder) else None

    def _fetch(self, path: str) -> tuple[Path, str]:
        """The file on this machine, and the URL that it is listed under."""
        self._check_running()
        if str(path).startswith(("http://", "https://", "ftp://")):
            from emberglass_engine.storage.downloads import download

            return download(path, self._scratch), path
        if not (source := local_path(path)).exists():
            raise PathError(f"File does not exist: {source}")
        return source, file_url(source)
