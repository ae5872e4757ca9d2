"""What an engine tells the world: the one stream that feeds every view, hint and check.

A *job* is what one action asks for. It is cut at shuffles into *stages*, and a stage runs one *task*
per partition. A *step* is one operation of the program, such as a `map`; a stage pipelines several.

Times are seconds since the epoch. `None` always means "not known", never zero.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

JobOutcome = Literal["succeeded", "failed", "cancelled"]
# "lost": its worker died. "fetch_failed": its input died with another worker. "killed": its job ended.
TaskOutcome = Literal["succeeded", "failed", "lost", "fetch_failed", "killed"]
# The shuffle's output is still there, or a cached RDD further down makes it unnecessary.
SkipReason = Literal["shuffle_reused", "cached", "unknown"]
# Only "stored" and "moved_to_disk" leave a block behind. "too_large" never got in.
BlockChange = Literal["stored", "moved_to_disk", "evicted", "too_large", "lost", "dropped", "unpersisted"]


class CallSite(NamedTuple):
    """A line of the user's program. For a notebook cell, `file` is the name it has in `linecache`."""

    file: str
    line: int
    code: str


class StepInfo(NamedTuple):
    """One operation in the lineage. Its id is the same in every job that runs it."""

    id: int
    operation: str  # what the user called: "map", "reduceByKey"
    site: CallSite | None
    parents: tuple[int, ...]  # step ids; those of a wide step are in the parent stages
    partitions: int
    wide: bool = False  # reads a shuffle
    variable: str | None = None
    # A call such as sortBy takes several steps, which share a call id. All but the last are internal.
    call: int | None = None
    internal: bool = False
    action: bool = False  # the per-partition half of an action, such as the counting in count()
    rdd_id: int | None = None  # with storage_level, set when the step is persisted
    storage_level: str | None = None  # "MEMORY_ONLY"


class StageInfo(NamedTuple):
    id: int
    steps: tuple[StepInfo, ...]  # parents come before their children
    parents: tuple[int, ...]  # stage ids
    partitions: int
    shuffle_id: int | None = None  # None for the result stage
    feeds_step: int | None = None  # the wide step that reads this stage's shuffle
    closure_bytes: int | None = None  # the pickled functions, with the variables that they capture
    largest_variable: str | None = None  # the biggest of those variables, when the closure is large


class RecordId(NamedTuple):
    step: int
    partition: int
    position: int


class CapturedRecord(NamedTuple):
    text: str  # a bounded repr, taken as the record passed
    # () for a record that came from a source; None where the step hides it, as mapPartitions does.
    origins: tuple[RecordId, ...] | None


class StepRun(NamedTuple):
    """What one step put out for one partition. take() stops early, so `records` is what it pulled."""

    step: int
    partition: int
    records: int | None
    captured: tuple[CapturedRecord, ...] = ()  # the first records, or all of a small partition
    complete: bool = True  # False if a later step stopped pulling, so that the partition may hold more


class ShuffleBlock(NamedTuple):
    """What one map task wrote for one reduce partition. A group counts as many records as it has values."""

    reducer: int
    records: int | None
    size: int


class ShuffleWrite(NamedTuple):
    records_in: int | None  # before the map-side combine
    records: int | None  # after it
    size: int
    combined: bool | None  # whether values were merged before they crossed
    blocks: tuple[ShuffleBlock, ...] | None  # only those that are not empty
    captured: tuple[str, ...] = ()  # the first records after the combine


class CacheAccess(NamedTuple):
    rdd_id: int
    step: int
    partition: int
    hit: bool
    # Hit: what the block took to compute when it was stored. Miss: what it took now.
    compute_seconds: float | None = None
    read_seconds: float | None = None  # of a hit
    # Miss: what happened to the block that an earlier task computed, if there was one.
    after: BlockChange | None = None
    inferred: bool = False  # deduced from block updates, since Apache Spark reports no hits


class CapturedVariable(NamedTuple):
    """A variable of the driver that a step's function refers to."""

    name: str
    step: int


class AccumulatorUpdate(NamedTuple):
    id: int
    variable: CapturedVariable | None


class TaskMetrics(NamedTuple):
    run_seconds: float  # on the worker, including the three parts below
    startup_seconds: float  # unpickling the functions, and the imports that they need
    shuffle_read_seconds: float
    shuffle_write_seconds: float
    cpu_seconds: float | None
    result_bytes: int = 0
    spilled_bytes: int = 0
    shuffle_read_bytes: int = 0
    steps: tuple[StepRun, ...] = ()
    shuffle_write: ShuffleWrite | None = None
    cache: tuple[CacheAccess, ...] = ()
    accumulators: tuple[AccumulatorUpdate, ...] = ()
    changed_variables: tuple[CapturedVariable, ...] = ()  # the task changed its own copy of these


@dataclass(frozen=True, slots=True)
class Event:
    time: float


@dataclass(frozen=True, slots=True)
class ContextStarted(Event):
    engine: Literal["embedded", "spark"]
    master: str
    app_name: str
    cores: int | None
    cache_budget: int | None  # bytes per worker


@dataclass(frozen=True, slots=True)
class ContextStopped(Event):
    pass


@dataclass(frozen=True, slots=True)
class WorkerAdded(Event):
    worker: str
    pid: int | None = None
    cores: int = 1


@dataclass(frozen=True, slots=True)
class WorkerRemoved(Event):
    worker: str
    reason: str


@dataclass(frozen=True, slots=True)
class JobStart(Event):
    job: int
    action: str  # what the user called; sortByKey and zipWithIndex start jobs too
    site: CallSite | None
    stages: tuple[StageInfo, ...]  # parents first, the result stage last; none if there are no partitions
    call: int | None = None  # shared by the jobs of one call: take() may need several
    group: str | None = None
    description: str | None = None
    label: str | None = None  # set on a job that Emberglass itself asked for, such as "%glom"
    thread: int | None = None  # threading.get_ident() of the caller


@dataclass(frozen=True, slots=True)
class JobEnd(Event):
    job: int
    outcome: JobOutcome
    error: str | None = None


@dataclass(frozen=True, slots=True)
class StageSubmitted(Event):
    """Comes again, for the missing tasks, when lost output has to be rebuilt."""

    stage: int
    attempt: int
    tasks: int


@dataclass(frozen=True, slots=True)
class StageSkipped(Event):
    job: int
    stage: int
    reason: SkipReason


@dataclass(frozen=True, slots=True)
class StageCompleted(Event):
    stage: int
    error: str | None = None


@dataclass(frozen=True, slots=True)
class TaskStart(Event):
    task: int
    stage: int
    partition: int
    attempt: int
    worker: str


@dataclass(frozen=True, slots=True)
class TaskEnd(Event):
    task: int
    stage: int
    outcome: TaskOutcome
    metrics: TaskMetrics | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class BlockUpdated(Event):
    rdd_id: int
    partition: int
    worker: str
    change: BlockChange
    memory_bytes: int = 0
    disk_bytes: int = 0
