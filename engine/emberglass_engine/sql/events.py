"""What the DataFrame engine tells the world about each query, on the same bus as the RDD events.

Every query posts `QueryStart` and `QueryEnd`. If the first says `detailed`, a background thread also
posts `QueryPlanned` and, up to about two seconds after the end, `QueryMeasured`. `query_history` folds
them into records. The plans are Sail's, and Spark's may differ. `None` means "not known", never zero.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from emberglass_engine.events import CallSite, Event, JobOutcome

# "hash": by key. "round_robin": evenly. "merge": sorted partitions into one. "gather": all into one.
# "range": by ranges of a key, as in real Spark's sort.
ExchangeKind = Literal["hash", "round_robin", "merge", "gather", "range"]


class PlanNode(NamedTuple):
    """An operator of a logical plan, such as ("Filter", "age > 21", (...,))."""

    name: str
    detail: str
    inputs: tuple["PlanNode", ...]


class OptimiserStep(NamedTuple):
    rule: str  # "push_down_filter"; "optimize_projections" drops columns that nothing needs
    plan: PlanNode  # after the rule


class Exchange(NamedTuple):
    kind: ExchangeKind
    partitions: int  # that come out
    keys: tuple[str, ...] = ()


class Operator(NamedTuple):
    """An operator of the physical plan. An exchange belongs to the stage that reads from it."""

    id: int
    name: str  # "HashJoin"
    detail: str
    inputs: tuple[int, ...]
    stage: int
    exchange: Exchange | None = None
    keeps_order: bool = False  # not the user's: Emberglass added it to keep the order, or to write files
    only_renames: bool = False  # a projection that just passes its columns on


class QueryStage(NamedTuple):
    id: int
    operators: tuple[int, ...]  # inputs first
    parents: tuple[int, ...]


class QueryPlans(NamedTuple):
    logical: PlanNode
    analysed: PlanNode
    optimised: PlanNode
    steps: tuple[OptimiserStep, ...]  # the rules that changed something, from analysed to optimised
    physical: tuple[Operator, ...]  # the plan that ran: inputs first, the root last
    stages: tuple[QueryStage, ...]  # parents first


class OperatorRun(NamedTuple):
    """What one operator put out for one partition. Not every kind of operator measures itself."""

    operator: int
    partition: int
    rows: int | None
    size: int | None  # bytes
    seconds: float | None  # of computing, without waiting for input
    spilled_bytes: int = 0


class CachedFrame(NamedTuple):
    id: int
    name: str | None  # the variable, or the view
    site: CallSite | None  # of cache()
    storage_level: str
    partition_rows: tuple[int, ...]
    size: int  # bytes
    compute_seconds: float


class CacheUse(NamedTuple):
    frame: CachedFrame
    hit: bool  # a miss was computed just before, by a query with the same `call`


@dataclass(frozen=True, slots=True)
class QueryStart(Event):
    query: int
    action: str  # what the user called: "show", "count"
    site: CallSite | None
    call: int  # shared by the queries of one action
    thread: int
    detailed: bool
    caches: tuple[CacheUse, ...] = ()
    fills_cache: int | None = None  # the id of the CachedFrame that this query computes
    label: str | None = None  # set on a query that Emberglass itself asked for, such as "%glom"


@dataclass(frozen=True, slots=True)
class QueryEnd(Event):
    query: int
    outcome: JobOutcome
    rows: int | None = None  # that reached the driver; None if they went to files or to workers
    stopped_early: bool = False  # show() or take() had enough, so the counts are of what ran until then
    error: str | None = None


@dataclass(frozen=True, slots=True)
class QueryPlanned(Event):
    query: int
    plans: QueryPlans | None


@dataclass(frozen=True, slots=True)
class QueryMeasured(Event):
    """The last event of a detailed query."""

    query: int
    runs: tuple[OperatorRun, ...] | None


@dataclass(frozen=True, slots=True)
class FrameCached(Event):
    frame: CachedFrame


@dataclass(frozen=True, slots=True)
class FrameUncached(Event):
    frame: int
