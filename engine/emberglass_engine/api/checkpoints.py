"""After a job, saves the RDDs in its lineage that asked for a checkpoint. Saving is a job of its own."""

import uuid
import weakref
from functools import partial
from pathlib import Path

from emberglass_engine.api.calls import current_call
from emberglass_engine.api.failures import SparkException
from emberglass_engine.api.runner import JobRunner
from emberglass_engine.history import history
from emberglass_engine.host import host
from emberglass_engine.lineage.pipeline import PipelinedRDD
from emberglass_engine.lineage.rdd import RDD, ancestry
from emberglass_engine.lineage.sources import CheckpointRDD
from emberglass_engine.lineage.step import Step
from emberglass_engine.serializer import dumps
from emberglass_engine.storage.readers import file_url
from emberglass_engine.storage.writers import part_path, read_checkpoint, write_checkpoint
from emberglass_engine.worker import routines


class Checkpoints:
    def __init__(self, runner: JobRunner) -> None:
        self._runner = runner
        self.folder: Path | None = None
        # Where each is to go; None for a local checkpoint.
        self._requested: weakref.WeakKeyDictionary[RDD, Path | None] = weakref.WeakKeyDictionary()
        self._done: weakref.WeakKeyDictionary[RDD, Path | None] = weakref.WeakKeyDictionary()
        self._used: weakref.WeakSet[RDD] = weakref.WeakSet()  # only an RDD's first job can save it

    def set_folder(self, parent: Path) -> None:
        folder = parent / str(uuid.uuid4())
        folder.mkdir(parents=True)
        self.folder = folder

    def request(self, rdd: RDD) -> None:
        if self.folder is None:
            raise SparkException(
                "Checkpoint directory has not been set. Call sc.setCheckpointDir(folder) first."
            )
        if rdd not in self._used:
            self._requested.setdefault(rdd, self.folder / f"rdd-{rdd.id}")
        elif rdd not in self._done:
            host.notice(
                "a job has used this RDD already, so, as on Spark, checkpoint() will never save it. "
                "Make the RDD again, and call checkpoint() before its first action."
            )

    def request_local(self, rdd: RDD) -> None:
        if rdd not in self._done:
            self._requested[rdd] = None

    def is_done(self, rdd: RDD) -> bool:
        return rdd in self._done

    def is_local(self, rdd: RDD) -> bool:
        return any(rdd in folders and folders[rdd] is None for folders in (self._requested, self._done))

    def url(self, rdd: RDD) -> str | None:
        folder = self._done.get(rdd)
        return file_url(folder) if folder else None

    def after_job(self, final: RDD) -> None:
        # Only the nearest are saved, since a checkpoint hides all that is behind it.
        passed = ancestry(final, stop_at=lambda rdd: rdd in self._used or rdd in self._requested)
        self._used.update(passed)
        for rdd in [final, *(dependency.rdd for each in passed for dependency in each.dependencies)]:
            if rdd not in self._used:
                self._used.add(rdd)
                folder = self._requested[rdd]
                self._save(rdd, folder) if folder else self._fill_cache(rdd)
                self._done[rdd] = self._requested.pop(rdd)

    def _save(self, rdd: RDD, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._runner.run(_ending_with(rdd, "indexed", partial(write_checkpoint, str(folder))))
        parts = [part_path(str(folder), index) for index in range(len(rdd.partitions))]
        step = Step(current_call()._replace(operation="checkpoint"))
        step.internal = False
        saved = CheckpointRDD(step, partial(list, parts), read_checkpoint)
        self._runner.backend.change_lineage(partial(rdd.mark_checkpointed, saved))

    def _fill_cache(self, rdd: RDD) -> None:
        """The lineage stays: unlike Spark, we can still rebuild a local checkpoint whose worker died."""
        cached = history.cached[rdd.id].blocks if rdd.id in history.cached else {}
        if missing := [index for index in range(len(rdd.partitions)) if index not in cached]:
            self._runner.run(_ending_with(rdd, "gathering", routines.discard), missing)


def _ending_with(rdd: RDD, kind: str, function: object) -> RDD:
    step = Step(current_call()._replace(operation="checkpoint"), action=True)
    return PipelinedRDD(rdd, [step], dumps([(step.id, kind, function)]), keeps_keys=False)
