"""The Cache view: for each persisted RDD, what each job found in each partition."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from emberglass_engine.events import BlockUpdated, CacheAccess, StepInfo
from emberglass_engine.record import JobRecord

from . import canvas
from .memo import JobMemo
from .partitions import MAX_BOXES, grid
from .scene import Block, Box, Row, Tone, View, heading, note
from .totals import title_of, totals
from .wording import count, duration, line_in_cell, name_of, numbered, place, size, upper_first

MAX_RDDS, FIRST_JOBS, LAST_JOBS = 4, 3, 3
BEFORE = {"evicted": "was evicted", "lost": "was lost", "dropped": "was dropped", "too_large": "did not fit"}
AFTER = {
    "stored": "stored",
    "moved_to_disk": "on disk",
    "evicted": "then evicted",
    "too_large": "too large to store",
    "lost": "then lost",
    "dropped": "then dropped",
    "unpersisted": "then unpersisted",
}


class Use(NamedTuple):
    """What one job did with one persisted RDD."""

    step: StepInfo
    accesses: list[CacheAccess]
    saved: float | None


_memo: JobMemo[dict[int, Use]] = JobMemo(2000)


def _uses(job: JobRecord) -> dict[int, Use]:
    accesses: dict[int, list[CacheAccess]] = {}
    for access in job.cache_accesses:
        accesses.setdefault(access.rdd_id, []).append(access)
    uses = {}
    for step in job.steps.values():
        if step.rdd_id in accesses:
            hits = [access for access in accesses[step.rdd_id] if access.hit]
            known = all(hit.compute_seconds is not None for hit in hits)
            saved = sum((hit.compute_seconds or 0) - (hit.read_seconds or 0) for hit in hits)
            uses[step.id] = Use(step, accesses[step.rdd_id], saved if known else None)
    return uses


def cache_view(jobs: Sequence[JobRecord], earlier_jobs: Sequence[JobRecord], cell_file: str | None) -> View:
    # By step id, since RDD ids start again when the cell makes a new context.
    by_rdd: dict[int, list[tuple[JobRecord, Use]]] = {}
    for job in jobs:
        for step_id, use in _memo.get(job, _uses).items():
            by_rdd.setdefault(step_id, []).append((job, use))
    updates = _latest_updates([*earlier_jobs, *jobs]) if by_rdd else {}
    blocks: list[Block] = []
    for uses in sorted(by_rdd.values(), key=len, reverse=True)[:MAX_RDDS]:
        step = uses[-1][1].step
        held = list(updates.get(step.id, {}).values())
        blocks.append(heading(f"{upper_first(name_of(step))}: {step.storage_level}, {_footprint(held)}"))
        rows = [_row(job, use, cell_file) for job, use in canvas.ends(uses, FIRST_JOBS, LAST_JOBS)]
        if len(rows) < len(uses):
            rows[FIRST_JOBS]["divider"] = f"… {count(len(uses) - len(rows), 'job')} left out …"
        blocks.append(grid(rows))
    if len(by_rdd) > MAX_RDDS:
        blocks.append(note(f"These are the {MAX_RDDS} most used of {len(by_rdd):,} persisted RDDs."))
    reused = [s.info.id for job in jobs for s in job.stages if s.skip_reason == "shuffle_reused"]
    if reused:
        words = (
            f"Spark also skipped {numbered('stage', reused)} by reusing shuffle output. That is not the cache"
        )
        blocks.append(note(f"{words}: it happens without `cache()`.", "plain"))
    if by_rdd and totals(jobs).inferred:
        blocks.append(
            note("Apache Spark reports no cache hits. These are inferred from the blocks that it stored.")
        )
    caption = _caption(jobs, [use for uses in by_rdd.values() for _, use in uses])
    return {"id": "cache", "title": "Cache", "blocks": blocks, "caption": caption}


def _latest_updates(jobs: Sequence[JobRecord]) -> dict[int, dict[int, BlockUpdated]]:
    """By step id, then partition."""
    step_of: dict[int | None, int] = {}
    latest: dict[int, dict[int, BlockUpdated]] = {}
    for job in jobs:
        if job.block_updates:
            step_of.update((step.rdd_id, step.id) for step in job.steps.values())
        for update in job.block_updates:
            if update.rdd_id in step_of:
                latest.setdefault(step_of[update.rdd_id], {})[update.partition] = update
    return latest


def _footprint(updates: list[BlockUpdated]) -> str:
    if not updates:
        return "size unknown"
    held = [update for update in updates if update.change in ("stored", "moved_to_disk")]
    memory, disk = sum(u.memory_bytes for u in held), sum(u.disk_bytes for u in held)
    places = [f"{size(memory)} in memory"] * bool(memory) + [f"{size(disk)} on disk"] * bool(disk)
    return " and ".join(places) or "nothing stored"


def _outcome(access: CacheAccess) -> tuple[str, Tone]:
    if access.hit:
        return "✓ hit", "good"
    if access.after in BEFORE:
        return f"↻ {BEFORE[access.after]}", "warn"
    return "○ miss", "plain"


def _row(job: JobRecord, use: Use, cell_file: str | None) -> Row:
    notes = [f"job {job.id}", place(job.site, cell_file)]
    row: Row = {"title": title_of(job), "notes": list(filter(None, notes)), "boxes": []}
    if line := line_in_cell(job.site, cell_file):
        row["line"] = line
    changes = {u.partition: u.change for u in job.block_updates if u.rdd_id == use.step.rdd_id}
    if use.step.partitions > MAX_BOXES:
        tally = Counter(_outcome(access)[0] for access in use.accesses)
        tally.update(AFTER[change] for change in changes.values())
        row["message"] = " · ".join(f"{words}: {number:,}" for words, number in tally.items())
        return row
    for index in range(use.step.partitions):
        accesses = [access for access in use.accesses if access.partition == index]
        box: Box = {"partition": index, "label": "not read", "tone": "quiet"}
        details = []
        if accesses:
            # One job can read a partition twice. Having to compute it is the bigger news.
            access = min(accesses, key=lambda access: (access.hit, access.after not in BEFORE))
            box["label"], box["tone"] = _outcome(access)
            seconds = access.read_seconds if access.hit else access.compute_seconds
            if seconds is not None or not access.hit:
                verb = "read" if access.hit else "recomputed" if access.after in BEFORE else "computed"
                details.append(verb if seconds is None else f"{verb} in {duration(seconds)}")
            details += ["inferred"] * access.inferred
            if hits := sum(other.hit for other in accesses if other is not access):
                details.append(count(hits, "more hit" if access.hit else "hit"))
        if index in changes:
            details.append(AFTER[changes[index]])
        if details:
            box["flag"] = ", ".join(details)
        row["boxes"].append(box)
    return row


def _caption(jobs: Sequence[JobRecord], uses: list[Use]) -> str:
    if not uses:
        if any(job.status == "running" for job in jobs):
            return "Nothing has been read from the cache so far."
        return "Nothing was read from the cache. `rdd.cache()` keeps an RDD's partitions for the next action."
    sums = totals(jobs)
    reads = count(sums.hits + sums.misses, "read")
    if not sums.hits:
        caption = f"The cache had nothing for {reads}, so Spark computed those partitions."
    else:
        caption = f"The cache served {sums.hits:,} of {reads}."
        if all(use.saved is not None for use in uses) and (saved := sum(use.saved or 0 for use in uses)) > 0:
            caption += f" That saved the workers about {duration(saved)}."
    if rebuilt := sum(not a.hit and a.after in BEFORE for use in uses for a in use.accesses):
        caption += f" Spark rebuilt {count(rebuilt, 'missing partition')} from the lineage."
    return caption
