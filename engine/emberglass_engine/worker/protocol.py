"""The messages between the driver and a worker. Users' objects travel inside them as bytes."""

from typing import Any, Literal, NamedTuple

from emberglass_engine.events import BlockChange, TaskMetrics
from emberglass_engine.shuffle.block import MapStatus, ShuffleInput

BlockId = tuple[int, int]  # RDD id and partition


class WorkerSetup(NamedTuple):
    name: str
    folder: str  # its own: the driver deletes it when the worker dies
    address: str  # where it serves its cached blocks to the others
    memory: int
    cache_budget: int
    files_folder: str


class Environment(NamedTuple):
    """The driver's state that decides what an import or a relative path means."""

    path: tuple[str, ...]
    working_folder: str


class StageSetup(NamedTuple):
    """Sent to a worker once, before its first task of a stage."""

    lineage: bytes  # the stage's RDDs, and the shuffle that it writes
    steps: int  # how many those RDDs have
    environment: Environment
    properties: dict[str, str]
    first_records: int
    record_limit: int
    may_cache: bool
    max_result_size: int
    profile: bool


class CachedBlock(NamedTuple):
    worker: str
    address: str


class TaskInputs(NamedTuple):
    """Where a task finds all that it cannot compute."""

    splits: dict[BlockId, Any]
    shuffles: dict[tuple[int, int], ShuffleInput | None]  # by shuffle id and reducer; None if incomplete
    cached: dict[BlockId, CachedBlock]
    gone: dict[BlockId, BlockChange]


class Fault(NamedTuple):
    """Trouble that a lesson asked for."""

    kind: Literal["fail", "slow", "crash"]
    seconds: float = 0.0


class PlannedFault(NamedTuple):
    fault: Fault
    partition: int
    times: int
    last_stage: bool


class TaskSpec(NamedTuple):
    id: int
    stage: int
    partition: int
    attempt: int
    inputs: TaskInputs
    fault: Fault | None = None


class DropBlocks(NamedTuple):
    rdd_id: int
    partition: int


class DropBroadcast(NamedTuple):
    path: str


class Ready(NamedTuple):
    pid: int


class Printed(NamedTuple):
    task: int
    text: str
    notice: bool = False  # from the engine, not from the user's code


class BlockReport(NamedTuple):
    block: BlockId
    change: BlockChange
    memory_bytes: int = 0
    disk_bytes: int = 0


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Failure(NamedTuple):
    # "error" is the task's own; "injected" was asked for; the rest are no fault of the task.
    kind: Literal["error", "injected", "fetch", "killed"]
    exception: str = ""
    frames: tuple[Frame, ...] = ()
    step: int | None = None
    record: str | None = None
    advice: str | None = None
    missing_map_output: tuple[int, str] | None = None
    missing_block: BlockId | None = None


class TaskReport(NamedTuple):
    task: int
    metrics: TaskMetrics | None = None
    blocks: tuple[BlockReport, ...] = ()
    failure: Failure | None = None
    result: list[bytes] | None = None
    map_status: MapStatus | None = None
    accumulator_updates: bytes | None = None
    unprinted_lines: int = 0
    profile: bytes | None = None
