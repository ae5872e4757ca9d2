"""The JVM's RDDs and stages, as Spark's events describe them, and the text that names a call.

They are coarser than the user's steps in one way and finer in another: a chain of Python functions is one
PythonRDD, and one reduceByKey is five RDDs.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from emberglass_engine.events import CallSite

Json = Mapping[str, Any]

_CALL_SITE = re.compile(r"(?P<operation>[A-Za-z]\w*) at (?P<file>.+):(?P<line>\d+)")
# Where Spark places a call that came to it through py4j or a thread pool.
_PLUMBING = re.compile(
    r"\w*(Accessor\w*|Future\w*|Executor)\.java|(PythonRDD|SerDeUtil)\.scala|<unknown>|.*/pyspark/.*"
)
_ORIGIN = re.compile(r"(.*) \(call (\d+), thread (\d+)(?:, for (.+))?\)")


class SparkRDD(NamedTuple):
    id: int
    name: str  # its class, unless setName() was called
    parents: tuple[int, ...]
    partitions: int
    storage_level: str | None
    scope: tuple[str, str] | None = None  # the id and name of the Scala call or SQL operator that made it
    call_site: str = ""

    @property
    def operator(self) -> str | None:
        """The SQL operator that made it. Scala's methods begin in lower case."""
        return self.scope[1].strip() if self.scope and self.scope[1][:1].isupper() else None

    @property
    def is_python(self) -> bool:
        in_name = self.name in ("PythonRDD", "PairwiseRDD") or "PythonRDD.scala" in self.call_site
        return in_name or bool(re.search("Python|Pandas|InArrow", self.operator or ""))


class SparkStage(NamedTuple):
    id: int
    last: SparkRDD
    rdds: dict[int, SparkRDD]  # `last` and its narrow ancestors, parents first
    parents: tuple[int, ...]

    def narrow_parents(self, rdd: SparkRDD) -> list[SparkRDD]:
        if rdd.name.startswith("Shuffled"):
            return []
        return [self.rdds[parent] for parent in rdd.parents if parent in self.rdds]

    def shuffled_parents(self, rdd: SparkRDD) -> list[int]:
        narrow = {parent.id for parent in self.narrow_parents(rdd)}
        return [parent for parent in rdd.parents if parent not in narrow]

    def sources(self, rdd: SparkRDD, partition: int) -> list[tuple[SparkRDD, int]]:
        """The partitions in this stage that one partition is computed from, where that can be told."""
        parents = self.narrow_parents(rdd)
        sizes = [parent.partitions for parent in parents]
        if all(size == rdd.partitions for size in sizes):
            return [(parent, partition) for parent in parents]
        if rdd.name == "CartesianRDD" and len(parents) == 2:
            return list(zip(parents, divmod(partition, sizes[1]), strict=True))
        if rdd.name == "CoalescedRDD":
            # Spark may group them otherwise, by where they are cached. Each is still read exactly once.
            first, end = (index * sizes[0] // rdd.partitions for index in (partition, partition + 1))
            return [(parents[0], index) for index in range(first, end)]
        for parent in parents if sum(sizes) == rdd.partitions else ():  # a union
            if partition < parent.partitions:
                return [(parent, partition)]
            partition -= parent.partitions
        return []


class Origin(NamedTuple):
    """The user's call that a job or a query comes from. It travels through Spark as its long call site."""

    action: str
    site: CallSite | None
    call: int | None = None
    thread: int | None = None
    label: str | None = None

    def encode(self) -> str:
        place = f"{self.site.file}:{self.site.line}" if self.site else "<unknown>:0"
        label = f", for {self.label}" if self.label else ""
        return f"{self.action} at {place} (call {self.call}, thread {self.thread}{label})"


def read_origin(text: str) -> Origin | None:
    """From `Origin.encode()`, or from Spark's own "count at job.py:12"."""
    ours = _ORIGIN.fullmatch(text)
    if not (found := _CALL_SITE.fullmatch(ours[1] if ours else text)):
        return None
    site = None if _PLUMBING.fullmatch(found["file"]) else CallSite(found["file"], int(found["line"]), "")
    origin = Origin(found["operation"], site)
    return origin._replace(call=int(ours[2]), thread=int(ours[3]), label=ours[4]) if ours else origin


def read_stage(info: Json) -> SparkStage:
    rdds = [_read_rdd(rdd) for rdd in info["RDD Info"]]
    return SparkStage(info["Stage ID"], rdds[0], parents_first(rdds), tuple(sorted(info["Parent IDs"])))


def parents_first(rdds: list[SparkRDD]) -> dict[int, SparkRDD]:
    """The first RDD comes last. Ids alone would not do: a checkpoint is younger than its child."""
    by_id, ordered = {rdd.id: rdd for rdd in rdds}, dict[int, SparkRDD]()
    pending = [(rdds[0], False)]
    while pending:
        rdd, expanded = pending.pop()
        if expanded:
            ordered[rdd.id] = rdd
        elif by_id.pop(rdd.id, None):
            pending.append((rdd, True))
            pending += [(by_id[parent], False) for parent in reversed(rdd.parents) if parent in by_id]
    return ordered


def _read_rdd(info: Json) -> SparkRDD:
    scope = json.loads(info["Scope"]) if "Scope" in info else None
    level = info["Storage Level"]
    return SparkRDD(
        info["RDD ID"],
        info["Name"],
        tuple(info["Parent IDs"]),
        info["Number of Partitions"],
        level_name(
            level["Use Memory"], level["Use Disk"], level.get("Use Off Heap", False), level["Replication"]
        ),
        scope and (scope["id"], scope["name"]),
        info.get("Callsite", ""),
    )


def level_name(memory: bool, disk: bool, off_heap: bool, replicas: int) -> str | None:
    if off_heap or not (memory or disk):
        return "OFF_HEAP" if off_heap else None
    name = "MEMORY_AND_DISK" if memory and disk else "MEMORY_ONLY" if memory else "DISK_ONLY"
    return name if replicas == 1 else f"{name}_{replicas}"
