"""Runs jobs for a context: hands them to the backend, waits, and turns a failure into an error."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from emberglass_engine.api.calls import current_call, new_call
from emberglass_engine.api.failures import job_error
from emberglass_engine.cluster.backend import Backend
from emberglass_engine.cluster.job_waiter import JobWaiter
from emberglass_engine.job_options import current_options
from emberglass_engine.lineage.rdd import RDD
from emberglass_engine.lineage.sources import SourceRDD
from emberglass_engine.lineage.step import Step
from emberglass_engine.scheduler.job import Job, JobFailure
from emberglass_engine.scheduler.messages import JobsAborted
from emberglass_engine.serializer import dumps
from emberglass_engine.settings import Settings
from emberglass_engine.worker import routines


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.curdir  # it was deleted, which a job that reads no file need not mind


class LocalProperties(threading.local):
    def __init__(self) -> None:
        self.values: dict[str, str] = {}


class JobRunner:
    def __init__(self, settings: Settings, profile: bool) -> None:
        self._settings = settings
        self.backend = Backend(settings, profile)
        self.properties = LocalProperties()
        self.profiles: dict[int, list[bytes]] = {}  # by RDD id
        # The DataFrame engine's, for its queries.
        self.on_cancel: list[Callable[[Callable[[Any], bool], str], None]] = []
        self._noticed: set[str] = set()

    def run(self, rdd: RDD, partitions: Sequence[int] | None = None) -> list[list[Any]]:
        """The records of each partition that was asked for."""
        # Asking for the partitions lists the input files, here, where an error belongs.
        everything = range(len(rdd.partitions))
        wanted = everything if partitions is None else partitions
        job = Job(rdd, wanted, current_call(), current_options(), dict(self.properties.values))
        job.thread = threading.get_ident()
        return self._await(job)

    def ask_worker(self, function: Any, argument: Any) -> Any:
        call = new_call("hash")
        question = SourceRDD(Step(call), partial(list, [dumps((function, argument))]), routines.answer)
        return self._await(Job(question, [0], call, silent=True))[0][0]

    def cancel(self, which: Callable[[Job], bool], why: str) -> None:
        self.backend.post(JobsAborted(which, JobFailure("cancelled", why)))
        for cancel in self.on_cancel:
            cancel(which, why)

    def _await(self, job: Job) -> list[list[Any]]:
        waiter = JobWaiter(_working_folder(), self._noticed)
        try:
            self.backend.submit(job, waiter)
            failure = waiter.wait()
        except BaseException as error:
            why = f"by {error!r} on the driver" if isinstance(error, Exception) else "by an interrupt"
            self.cancel(lambda other: other is job, why)
            waiter.wait_for_end(1.0)
            raise
        if failure:
            raise job_error(failure, self._settings.max_result_size)
        for rdd_id, profile in waiter.profiles:
            self.profiles.setdefault(rdd_id, []).append(profile)
        return [waiter.results[partition] for partition in job.partitions]
