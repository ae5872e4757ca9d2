"""Puts views together into cards: for a cell's jobs, for a plan, and for a look into an RDD."""

from collections.abc import Callable, Sequence

from emberglass_engine.events import StageInfo
from emberglass_engine.record import JobRecord

from .advice import hints, hints_view
from .cache import cache_view
from .dag import dag_view
from .memo import JobMemo
from .overview import by_call_site, overview_view
from .partitions import PartitionPage, pages_view, partitions_view
from .replay import replay_view
from .run import Options, Run, planned
from .scene import Page, Scene, Status, View, note, pack, page, scene, stored_size, unpack
from .shuffle import shuffle_view
from .timeline import timeline_view
from .totals import end_of, facts, title_of, totals
from .wording import clip, count, duration, failure, joint_title

# The views of one job. One that has nothing to say returns None.
JOB_VIEWS: list[Callable[[Run], View | None]] = [
    partitions_view,
    dag_view,
    shuffle_view,
    timeline_view,
    replay_view,
]

MAX_PAGES = 8
PAGE_BYTES, LIVE_PAGE_BYTES = 200_000, 40_000  # more pages are added while all of them fit in this
LOOK_BACK = 50  # jobs, for the one that wrote a reused shuffle

_pages: JobMemo[Page] = JobMemo(2 * MAX_PAGES)


def jobs_scene(
    jobs: Sequence[JobRecord],
    options: Options,
    expanded: bool,
    view: str | None = None,
    earlier_jobs: Sequence[JobRecord] = (),
) -> Scene:
    jobs = list(jobs)  # the caller's list may still be growing
    if not jobs:
        return scene("No job ran", [], "plan", [], expanded=False)
    pages = _chosen_pages(jobs, options)
    running = options.live or any(job.status == "running" for job in jobs)
    status: Status = "running" if running else jobs[-1].status
    title = joint_title(map(title_of, jobs))
    if view is None and jobs[-1].engine == "spark":
        view = "dag"  # Apache Spark reports nothing to put in the partitions
    card = scene(title, facts(jobs), status, pages, expanded, view)
    if view:
        having = [each for each in pages if any(own["id"] == view for own in unpack(each["views"]))]
        card["page"] = (having or pages)[-1]["id"]
    shared = [cache_view(jobs, earlier_jobs, options.cell_file)]
    if running:
        latest = totals(jobs[-1:])
        card["progress"] = round(min(1.0, latest.tasks / (latest.planned or 1)), 3)
    else:
        found = hints(jobs, earlier_jobs)
        card["hints"] = len(found)
        shared.append(hints_view(found, options.cell_file))
    if len(jobs) > 1:
        shared.append(overview_view(jobs, len(pages), options.cell_file))
    card["shared"] = pack(shared)
    return card


def _chosen_pages(jobs: list[JobRecord], options: Options) -> list[Page]:
    """The latest job, then those that tell most: failures, the first from each line, and the slowest."""
    index_of = {id(job): index for index, job in enumerate(jobs)}
    wanted = [jobs[-1], *[job for job in jobs if job.status == "failed"][:2]]
    wanted += [group[0] for group in by_call_site(jobs)[:MAX_PAGES]]
    if not options.live:
        wanted.append(max(jobs, key=lambda job: end_of(job) - job.start))
    if len(jobs) <= MAX_PAGES:
        wanted += jobs
    pages: dict[int, Page] = {}
    room = LIVE_PAGE_BYTES if options.live else PAGE_BYTES
    for index in list(dict.fromkeys(index_of[id(job)] for job in wanted))[:MAX_PAGES]:
        candidate = _page(jobs, index, options)
        room -= stored_size(candidate["views"])
        if pages and room < 0:
            break
        pages[index] = candidate
    return [pages[index] for index in sorted(pages)]


def _page(jobs: list[JobRecord], index: int, options: Options) -> Page:
    def lay_out(job: JobRecord) -> Page:
        run = Run(job, options, jobs[max(0, index - LOOK_BACK) : index])
        views = [view for build in JOB_VIEWS if (view := build(run))]
        if job.status == "failed":
            for view in views:
                view["blocks"].insert(0, note(failure("job", job.error, not options.private), "bad"))
        return page(views, job.status, str(index), title_of(job), f"job {job.id} · {duration(run.seconds)}")

    return _pages.get(jobs[index], lay_out, (options, index, id(jobs[0])))


def plan_scene(stages: Sequence[StageInfo], cell_file: str | None, expanded: bool) -> Scene:
    run = planned(stages, Options(cell_file))
    steps = [step for step in run.steps.values() if not step.internal]
    title = clip(steps[-1].variable or steps[-1].operation, 40) if steps else "RDD"
    summary = ["nothing has run", count(len(steps), "step"), count(len(stages), "stage")]
    summary += [count(stage.partitions, "partition") for stage in stages[-1:]]
    return scene(title, summary, "plan", [page([dag_view(run)], "plan")], expanded)


def pages_scene(pages: Sequence[PartitionPage], name: str | None, start: int) -> Scene:
    title = clip(name or "RDD", 40)
    summary = [count(len(pages), "partition"), count(sum(each.total for each in pages), "record")]
    return scene(title, summary, "succeeded", [page([pages_view(pages, title, start)], "succeeded")], True)
