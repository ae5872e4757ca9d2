"""The Jobs view: all the jobs of a cell at once."""

from collections.abc import Sequence

from emberglass_engine.record import JobRecord

from . import canvas
from .scene import Block, Cell, View, heading, note
from .totals import end_of, seconds, title_of, totals
from .wording import code_of, count, duration, place

MAX_LINES = 12


def by_call_site(jobs: Sequence[JobRecord]) -> list[list[JobRecord]]:
    groups: dict[object, list[JobRecord]] = {}
    for job in jobs:
        groups.setdefault((job.action, job.site), []).append(job)
    return list(groups.values())


def overview_view(jobs: Sequence[JobRecord], detailed: int, cell_file: str | None) -> View:
    times = [end_of(job) - job.start for job in jobs]
    groups = by_call_site(jobs)
    listed = canvas.ends(groups, MAX_LINES // 2, MAX_LINES // 2)
    longest = max(map(seconds, listed)) or 1
    rows: list[list[Cell]] = []
    for group in listed:
        sums, spent, site = totals(group), seconds(group), group[0].site
        numbers = (len(group), sums.stages, sums.tasks, sums.hits)
        rows.append(
            [
                {"text": title_of(group[0]), "mono": True},
                {"text": place(site, cell_file) or code_of(site)},
                *(Cell(text=f"{number:,}") for number in numbers),
                {"text": duration(spent), "share": round(spent / longest, 3)},
            ]
        )
    head = ["Started by", "Where", "Jobs", "Stages", "Tasks", "Cache hits", "Time"]
    blocks: list[Block] = [{"kind": "table", "head": head, "rows": rows}]
    if len(listed) < len(groups):
        blocks.append(note(f"{count(len(groups) - len(listed), 'more line')} started jobs too."))

    def tip(run: range) -> str:
        slowest = max(run, key=times.__getitem__)
        among = f", the slowest of jobs {jobs[run.start].id}-{jobs[run[-1]].id}" if len(run) > 1 else ""
        return f"Job {jobs[slowest].id}, `{title_of(jobs[slowest])}`: {duration(times[slowest])}{among}"

    def colour(run: range) -> str:
        return "bad" if any(jobs[index].status == "failed" for index in run) else "muted"

    if len(jobs) > len(groups) and len(jobs) > 4:
        blocks.append(heading(f"Time of each job, up to {duration(max(times))}"))
        blocks.append(canvas.bars("Time of each job", times, tip, colour, (canvas.WIDTH, 64), 100))
    caption = (
        f"Spark ran {count(len(jobs), 'job')} in {duration(seconds(jobs))}: every action starts at least one."
    )
    if detailed < len(jobs):
        caption += f" The card keeps {detailed} of them in full."
    return {"id": "jobs", "title": "All jobs", "blocks": blocks, "caption": caption}
