"""SparkContext methods that run, label, watch and cancel jobs. Labels belong to the thread that sets them."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from pyspark.errors import PySparkRuntimeError

from emberglass_engine.api.calls import operation
from emberglass_engine.api.context_sharing import Sharing
from emberglass_engine.api.java_errors import IllegalArgumentException
from emberglass_engine.api.rdd import RDD
from emberglass_engine.api.status import StatusTracker
from emberglass_engine.errors import user_facing
from emberglass_engine.scheduler.job import DESCRIPTION, GROUP, TAGS


class Jobs(Sharing):
    @operation
    def runJob(
        self,
        rdd: RDD,
        partitionFunc: Callable[[Iterable[Any]], Iterable[Any]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[Any]:
        """Call a function on some or all partitions, and collect what it returns."""
        wanted = None if partitions is None else list(partitions)
        if missing := [index for index in wanted or () if not 0 <= index < rdd.getNumPartitions()]:
            raise IllegalArgumentException(
                f"There is no partition {missing[0]} among {rdd.getNumPartitions()}."
            )
        return rdd._then("partition", partitionFunc, action=True)._collect(wanted)

    def statusTracker(self) -> StatusTracker:
        """For asking how jobs and stages are getting on."""
        return StatusTracker()

    def setLocalProperty(self, key: str, value: str | None) -> None:
        """Set a property of this thread's jobs, which their tasks can read. None removes it."""
        if value is None:
            self._runner.properties.values.pop(key, None)
        else:
            self._runner.properties.values[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        """A property of this thread's jobs."""
        return self._runner.properties.values.get(key)

    def setJobDescription(self, value: str | None) -> None:
        """Describe the jobs that this thread starts from now on."""
        self.setLocalProperty(DESCRIPTION, value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        """Put this thread's jobs from now on in a group, which can be cancelled as one."""
        self.setLocalProperty(GROUP, groupId)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interruptOnCancel)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """Accepted for Spark's sake: here the tasks of a cancelled job are always interrupted."""
        self.setLocalProperty("spark.job.interruptOnCancel", str(interruptOnCancel).lower())

    @user_facing
    def addJobTag(self, tag: str) -> None:
        """Tag this thread's jobs from now on."""
        if not tag or "," in tag:
            raise IllegalArgumentException("A job tag cannot be empty or hold a comma.")
        self._set_tags(self.getJobTags() | {tag})

    def removeJobTag(self, tag: str) -> None:
        """Stop giving this thread's jobs a tag."""
        self._set_tags(self.getJobTags() - {tag})

    def clearJobTags(self) -> None:
        """Stop giving this thread's jobs any tag."""
        self._set_tags(set())

    def getJobTags(self) -> set[str]:
        """The tags that this thread's jobs get."""
        return _tags(self._runner.properties.values)

    def cancelJobGroup(self, groupId: str) -> None:
        """Cancel the running jobs of a group."""
        self._runner.cancel(
            lambda job: job.properties.get(GROUP) == groupId, f"as part of job group {groupId}"
        )

    def cancelJobsWithTag(self, tag: str) -> None:
        """Cancel the running jobs that have a tag."""
        self._runner.cancel(lambda job: tag in _tags(job.properties), f"as one of those tagged {tag}")

    def cancelAllJobs(self) -> None:
        """Cancel every running job."""
        self._runner.cancel(lambda job: True, "along with all others")

    @user_facing
    def show_profiles(self) -> None:
        """Print where the tasks' time went. Needs the setting spark.python.profile=true."""
        for rdd_id, stats in self._take_profiles():
            print("=" * 60, f"Profile of RDD<id={rdd_id}>", "=" * 60, sep="\n")
            stats.sort_stats("time", "cumulative").print_stats()

    @user_facing
    def dump_profiles(self, path: str) -> None:
        """Write a pstats file for each RDD into a folder. Needs the setting spark.python.profile=true."""
        for rdd_id, stats in self._take_profiles():
            os.makedirs(path, exist_ok=True)
            stats.dump_stats(os.path.join(path, f"rdd_{rdd_id}.pstats"))
        self._runner.profiles.clear()

    def _take_profiles(self) -> Iterator[tuple[int, Any]]:
        import pstats

        if self._conf.get("spark.python.profile") != "true":
            raise PySparkRuntimeError("To profile tasks, start the context with spark.python.profile=true.")
        for rdd_id, profiles in self._runner.profiles.items():
            tasks: list[Any] = [
                SimpleNamespace(stats=pickle.loads(data), create_stats=list) for data in profiles
            ]
            yield rdd_id, pstats.Stats(*tasks)

    def _set_tags(self, tags: set[str]) -> None:
        self.setLocalProperty(TAGS, ",".join(sorted(tags)) or None)


class _Tags(set[str]):
    """Prints the same way in every run, as the Java set that PySpark returns does."""

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, sorted(self)))}}}" if self else "set()"


def _tags(properties: dict[str, str]) -> set[str]:
    return _Tags(filter(None, properties.get(TAGS, "").split(",")))
