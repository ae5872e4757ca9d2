"""`cache()` and `persist()`, which Sail accepts and ignores.

The first query that needs a cached DataFrame computes it into Arrow files. From then on, that part of
any plan is replaced by a read of the files, which the operating system keeps in memory while it can.
"""

import itertools
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto

from emberglass_engine.bus import bus
from emberglass_engine.callsite import call_site, user_frame
from emberglass_engine.events import CallSite
from emberglass_engine.job_options import current_options
from emberglass_engine.sql import bridge, plans
from emberglass_engine.sql.arrow_source import ArrowFiles
from emberglass_engine.sql.calls import calling, current_call, new_call
from emberglass_engine.sql.events import CachedFrame, CacheUse, FrameCached, FrameUncached

_ids = itertools.count()


@dataclass(eq=False)
class Entry:
    frame: Any
    relation: plans.Relation
    level: StorageLevel
    name: str | None
    site: CallSite | None
    id: int = field(default_factory=lambda: next(_ids))
    files: ArrowFiles | None = None
    described: CachedFrame | None = None
    filling: bool = False

    def is_plan_of(self, relation: plans.Relation) -> bool:
        """The same DataFrame, or the same step taken again from the same DataFrame."""
        if relation.common.plan_id == self.relation.common.plan_id:
            return plans.kind_of(relation) == plans.kind_of(self.relation)
        kind = plans.kind_of(relation)
        if kind != plans.kind_of(self.relation) or not plans.inputs_of(relation):
            return False
        return bool(plans.body_of(relation) == plans.body_of(self.relation))


class CacheManager:
    of_every_session: ClassVar[weakref.WeakSet["CacheManager"]] = weakref.WeakSet()

    def __init__(self, session: Any) -> None:
        self._session = session
        self._entries: list[Entry] = []
        self._lock = threading.RLock()
        self.of_every_session.add(self)

    def add(self, frame: Any, level: StorageLevel, name: str | None = None) -> None:
        if self._entry_of(frame) is None and (level.useMemory or level.useDisk):
            relation = frame._plan.plan(self._session.client)
            self._entries.append(Entry(frame, relation, level, name, call_site()))

    def level_of(self, frame: Any) -> StorageLevel:
        entry = self._entry_of(frame)
        return entry.level if entry else StorageLevel.NONE

    def remove(self, frame: Any) -> None:
        if entry := self._entry_of(frame):
            self.unpersist(entry.id)

    def unpersist(self, entry_id: int | None = None) -> None:
        """One entry, or all."""
        for entry in list(self._entries):
            if entry_id in (None, entry.id):
                self._entries.remove(entry)
                self._empty(entry)

    def forget_tables(self) -> None:
        """A table may have changed, so what was read from one has to be computed again."""
        for entry in self._entries:
            leaves = (part for part in plans.relations_in(entry.relation) if not plans.inputs_of(part))
            if any(leaf.read.HasField("named_table") or self._reads_table(leaf) for leaf in leaves):
                self._empty(entry)

    def _reads_table(self, leaf: plans.Relation) -> bool:
        return bool(leaf.HasField("sql") and self._session._views.names_a_table(leaf.sql.query))

    def _empty(self, entry: Entry) -> None:
        if entry.files:
            self._session.client.recorder.settle()
            entry.files = entry.described = None
            bus.post(FrameUncached(time.time(), entry.id))

    def _entry_of(self, frame: Any) -> Entry | None:
        relation = frame._plan.plan(self._session.client) if self._entries else None
        while relation is not None:
            if entry := self._entry_at(relation):
                return entry
            relation = relation.subquery_alias.input if relation.HasField("subquery_alias") else None
        return None

    def _entry_at(self, relation: plans.Relation) -> Entry | None:
        return next((entry for entry in self._entries if entry.is_plan_of(relation)), None)

    def substitute(self, root: plans.Relation) -> tuple[CacheUse, ...]:
        """Make the plan read what is cached, and compute that first where it is missing."""
        if not self._entries:
            return ()
        with self._lock:
            changed, uses = plans.copy_of(root), dict[int, CacheUse]()
            pending, hides_columns = [changed], False
            while pending:
                relation = pending.pop()
                entry = self._entry_at(relation)
                # A look that the program did not ask for leaves nothing behind.
                usable = entry and not entry.filling and (entry.files or current_options().label is None)
                if (
                    entry is None
                    or not usable
                    or not _redirect_columns(changed, relation, entry.frame.columns)
                ):
                    pending.extend(plans.inputs_of(relation))
                    continue
                hit = entry.files is not None
                files, described = self._filled(entry)
                uses.setdefault(entry.id, CacheUse(described, hit))
                hides_columns |= relation is not changed and bool(plans.inputs_of(relation))
                if relation.HasField("subquery_alias"):
                    relation = relation.subquery_alias.input
                bridge.read_files(relation, files, entry.frame.columns)
            if not uses or (hides_columns and not self._resolves(changed)):
                return ()
            root.CopyFrom(changed)
            return tuple(uses.values())

    def _resolves(self, relation: plans.Relation) -> bool:
        """It does not if it uses a column that only a step inside the cached DataFrame has."""
        with suppress(PySparkException):
            client = self._session.client
            return bool(client.can_plan(client.rewritten(proto.Plan(root=relation), False).root))
        return False

    def _filled(self, entry: Entry) -> tuple[ArrowFiles, CachedFrame]:
        if entry.files is None or entry.described is None:
            entry.name = entry.name or _variable_holding(entry.frame)
            entry.filling, start = True, time.time()
            try:
                with calling((current_call.get() or new_call("cache"))._replace(fills_cache=entry.id)):
                    stored = bridge.store(entry.frame, f"cache of {entry.name}" if entry.name else "cache")
            finally:
                entry.filling = False
            level = next(
                (name for name, it in vars(StorageLevel).items() if it is entry.level), str(entry.level)
            )
            seconds, entry.files = time.time() - start, stored.files
            entry.described = CachedFrame(
                entry.id, entry.name, entry.site, level, stored.partition_rows, stored.size, seconds
            )
            bus.post(FrameCached(time.time(), entry.described))
        return entry.files, entry.described


def _variable_holding(frame: Any) -> str | None:
    caller = user_frame()
    variables = caller.f_globals | dict(caller.f_locals) if caller else {}
    return next((name for name, value in variables.items() if value is frame and name[0] != "_"), None)


def _redirect_columns(root: plans.Relation, cached: plans.Relation, names: list[str]) -> bool:
    """Point `parent.age` and "alias.age" at the cached DataFrame, whose inner steps are about to go.

    False if such a column might not be the cached one of that name.
    """
    inner = [part for child in plans.inputs_of(cached) for part in plans.relations_in(child)]
    ids = {part.common.plan_id for part in inner}
    outer, pending = [], [root]
    while pending:
        if (part := pending.pop()) is not cached:
            outer.append(part)
            pending.extend(plans.inputs_of(part))
    ids -= {part.common.plan_id for part in outer}
    aliases = {part.subquery_alias.alias for part in inner} - {part.subquery_alias.alias for part in outer}
    lowered, changes = [name.lower() for name in names], []
    for expression in (expression for part in outer for expression in plans.expressions_of(part)):
        attribute = expression.unresolved_attribute
        qualifier, _, rest = attribute.unparsed_identifier.partition(".")
        by_id = attribute.HasField("plan_id") and attribute.plan_id in ids
        if by_id or (rest and qualifier in aliases):
            name = attribute.unparsed_identifier if by_id else rest
            if lowered.count(name.lower()) != 1 or not _passes_through(
                cached, name.lower(), attribute, qualifier
            ):
                return False
            changes.append((attribute, name))
    for attribute, name in changes:
        attribute.unparsed_identifier, attribute.plan_id = name, cached.common.plan_id
    return True


def _passes_through(relation: plans.Relation, name: str, attribute: Any, qualifier: str) -> bool:
    """Whether the column comes up to this relation as it is from the step that the attribute names."""
    if attribute.HasField("plan_id"):
        if relation.common.plan_id == attribute.plan_id:
            return True
    elif relation.subquery_alias.alias == qualifier:
        return True
    kind, inputs = plans.kind_of(relation), plans.inputs_of(relation)
    aliases = [
        *relation.with_columns.aliases,
        *(expression.alias for expression in plans.expressions_of(relation)),
    ]
    if kind in ("to_df", "with_columns_renamed") or name in (
        n.lower() for alias in aliases for n in alias.name
    ):
        return False
    if kind == "join" and relation.join.join_type != relation.join.JOIN_TYPE_INNER:
        # The key of an outer join is not either side's.
        inputs = [] if name in map(str.lower, relation.join.using_columns) else inputs
    return any(_passes_through(child, name, attribute, qualifier) for child in inputs)
