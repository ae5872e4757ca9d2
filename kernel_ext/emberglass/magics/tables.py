"""What `%spark info`, `%spark cache` and `%spark jobs` show."""

from emberglass.api import records, session
from emberglass.notebook.cells import cells
from emberglass.notebook.table import Table
from emberglass.views.query.card import status_of
from emberglass.views.wording import ENGINE_NAMES, count, duration, place, size
from emberglass_engine.host import host
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import QueryRecord

LISTED_JOBS = 20


def running_sentence(info: session.SessionInfo) -> str:
    return f"Spark is running on {ENGINE_NAMES[info.engine]}: master {info.master}, PySpark {info.version}."


def info_table() -> Table:
    info = session.info()
    if not info:
        settings = sorted(host.conf.items())
        return Table(
            "Spark is not running. It starts when you first use sc or spark.", ("Setting", "Value"), settings
        )
    budget = None if info.cache_budget is None else size(info.cache_budget)
    rows = [(worker.worker, worker.pid, worker.cores, budget) for worker in info.workers]
    return Table(running_sentence(info), ("Worker", "Process", "Cores", "Room for the cache"), rows)


def cache_tables() -> list[Table]:
    found = [table for table in (_cached_rdds(), _cached_frames()) if table]
    return found or [
        Table("Nothing is in the cache. cache() only marks an RDD or a DataFrame: the next action stores it.")
    ]


def _cached_frames() -> Table | None:
    rows = [
        (frame.name, frame.storage_level, frame.partitions, f"{frame.rows:,}", size(frame.size))
        for frame in session.cached_frames()
    ]
    if not rows:
        return None
    heads = ("DataFrame", "Level", "Partitions", "Rows", "Size")
    return Table(f"{count(len(rows), 'DataFrame')} in the cache.", heads, rows)


def _cached_rdds() -> Table | None:
    rows = [
        (
            rdd.name,
            rdd.storage_level,
            f"{rdd.cached_partitions} of {rdd.partitions or 'unknown'}",
            size(rdd.memory_bytes),
            size(rdd.disk_bytes),
        )
        for rdd in session.cached()
    ]
    if not rows:
        return None
    return Table(
        f"{count(len(rows), 'RDD')} in the cache.", ("RDD", "Level", "Partitions", "Memory", "Disk"), rows
    )


def jobs_tables() -> list[Table]:
    found = []
    if jobs := records.jobs():
        sentence = f"{_latest(len(jobs), 'job', 'jobs')}. %spark jobs N shows the card of one."
        heads = ("Job", "Action", "Where", "Status", "Time", "Stages run", "Tasks", "Cache hits")
        found.append(Table(sentence, heads, list(map(_job_row, jobs[-LISTED_JOBS:]))))
    if queries := [query for query in records.jobless_queries() if not query.start.label]:
        sentence = f"{_latest(len(queries), 'DataFrame query', 'DataFrame queries')}."
        rows = list(map(_query_row, queries[-LISTED_JOBS:]))
        found.append(Table(sentence, ("Query", "Action", "Where", "Status", "Time"), rows))
    return found or [Table("No job has run yet. A job needs an action, such as count() or collect().")]


def _latest(number: int, noun: str, plural: str) -> str:
    return f"The latest {LISTED_JOBS} {plural}" if number > LISTED_JOBS else count(number, noun, plural)


def _query_row(query: QueryRecord) -> tuple[object, ...]:
    time = "" if query.seconds is None else duration(query.seconds)
    where = place(query.start.site, None) or None
    return query.id, f"{cells.action_of(query.start)}()", where, status_of(query), time


def _job_row(job: JobRecord) -> tuple[object, ...]:
    where = place(job.site, None) or None
    time = "" if job.seconds is None else duration(job.seconds)
    stages = f"{len(job.stages_run)} of {len(job.stages)}"
    tasks = sum(stage.planned_tasks for stage in job.stages)
    return job.id, f"{job.action}()", where, job.status, time, stages, tasks, job.cache_hits
