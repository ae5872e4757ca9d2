"""Actions that write an RDD to a folder, with a file for each partition."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from emberglass_engine.api.calls import operation
from emberglass_engine.api.rdd_statistics import Statistics
from emberglass_engine.errors import needs_real_spark
from emberglass_engine.storage.commit import staged_output
from emberglass_engine.storage.paths import local_path
from emberglass_engine.storage.pickle_files import write_pickles
from emberglass_engine.storage.writers import write_text

_CODEC_SUFFIXES = {"GzipCodec": ".gz", "BZip2Codec": ".bz2"}


class Saving(Statistics):
    @operation
    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        """Write a line per record into a new folder: part-00000, part-00001 and so on, and _SUCCESS."""
        suffix = (
            _CODEC_SUFFIXES.get(compressionCodecClass.rpartition(".")[2]) if compressionCodecClass else ""
        )
        if suffix is None:
            raise needs_real_spark(f"The Hadoop codec {compressionCodecClass}")
        self._save(path, lambda folder: partial(write_text, folder, suffix))

    @operation
    def saveAsPickleFile(self, path: str, batchSize: int = 10) -> None:
        """Save the records as they are into a new folder, for sc.pickleFile() here or on real Spark."""
        self._save(path, lambda folder: partial(write_pickles, folder, max(batchSize, 0)))

    def _save(self, path: str | os.PathLike[str], writer_for: Callable[[str], Any]) -> None:
        self.ctx._check_running()
        with staged_output(local_path(path), self.ctx._janitor) as folder:
            self._then("indexed", writer_for(str(folder)), action=True)._collect()
