"""The kernel's half of JupyterLab's side panel; labextension/src/lab/protocol.ts is the other.

The state is broadcast on a comm that was never opened, so a front end without our extension ignores it as
it does any comm from before a reload. Commands come on a second comm, which the browser serves from a
subshell so that they are carried out while a cell runs. Sending on that one would undo this.
"""

from typing import Any

import comm

from emberglass.api import faults, records, session
from emberglass.notebook.cells import cells
from emberglass.notebook.pacer import Pacer
from emberglass.views import wording
from emberglass.views.query.card import status_of
from emberglass.views.totals import title_of, totals
from emberglass_engine.bus import bus
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.query_history import QueryRecord, query_history

STATE_TARGET = "emberglass.state"
COMMAND_TARGET = "emberglass.command"
PROTOCOL = 2
LISTED_JOBS = 50


class Panel:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._sent: dict[str, Any] | None = None
        self._comm = comm.create_comm(target_name=STATE_TARGET, primary=False)
        manager = comm.get_comm_manager()
        manager.register_comm(self._comm)
        manager.register_target(STATE_TARGET, self._on_state_wanted)
        manager.register_target(COMMAND_TARGET, lambda opened, _: opened.on_msg(self._on_command))
        self._pacer = Pacer("emberglass-panel", 0.25, self._broadcast)
        bus.subscribe(self._pacer.poke)
        self._pacer.poke()

    def _broadcast(self) -> bool:
        if (now := state()) != self._sent:
            self._sent = now
            self._comm.send({"emberglass": now})
        return False

    def _on_state_wanted(self, _opened: object, _message: object) -> None:
        self._sent = None
        self._pacer.poke()

    def _on_command(self, message: dict[str, Any]) -> None:
        # This message has just become the parent of whatever other threads print. That belongs to the cell.
        if cells.current:
            self._shell.set_parent(cells.current.parent)
        try:
            self._carry_out(message["content"]["data"])
        except Exception as error:
            self._comm.send({"emberglassProblem": str(error)})

    def _carry_out(self, command: dict[str, Any]) -> None:
        match command:
            case {"name": "cancel"}:
                session.cancel()
            case {"name": "kill", "worker": str(worker)}:
                faults.kill_worker(worker)
            case {"name": "unpersist", "rdd": int(rdd_id)}:
                session.running_context()
                from emberglass_engine.api.inspection import unpersist

                unpersist(rdd_id)
            case {"name": "unpersist", "frame": int(frame_id)}:
                _unpersist_frame(frame_id)
            case _:
                raise ValueError("This kernel does not know that command. Reload the page.")


def _unpersist_frame(frame_id: int) -> None:
    session.running_context()
    if any(query.end is None for query in list(query_history.queries.values())):
        raise ValueError("A running query may be reading this DataFrame. Unpersist it when the query ends.")
    from emberglass_engine.sql.inspection import unpersist

    unpersist(frame_id)


def state() -> dict[str, Any]:
    """Counts and names only: no record ever reaches the panel."""
    info, jobs = session.info(), history.jobs
    tasks = [task for job in jobs if job.end is None for task in job.tasks if task.end is None]
    blocks = [block for rdd in list(history.cached.values()) for block in list(rdd.blocks.values())]
    return {
        "protocol": PROTOCOL,
        "context": info and {"engine": info.engine, "master": info.master, "version": info.version},
        "workers": [
            {
                "id": worker.worker,
                "pid": worker.pid,
                "partitions": sorted({task.partition for task in tasks if task.worker == worker.worker}),
                "cached": _size(sum(block.memory_bytes for block in blocks if block.worker == worker.worker)),
            }
            for worker in (info.workers if info else ())
        ],
        "cached": [
            {
                "id": rdd.rdd_id,
                "name": rdd.name,
                "level": rdd.storage_level,
                "held": rdd.cached_partitions,
                "partitions": rdd.partitions,
                "memory": _size(rdd.memory_bytes),
                "disk": _size(rdd.disk_bytes),
            }
            for rdd in session.cached()
        ],
        "frames": [
            {
                "id": frame.frame_id,
                "name": frame.name,
                "level": frame.storage_level,
                "partitions": frame.partitions,
                "rows": frame.rows,
                "size": wording.size(frame.size),
            }
            for frame in session.cached_frames()
        ],
        "jobs": _listed([*jobs, *records.jobless_queries()]),
    }


def _listed(work: list[JobRecord | QueryRecord]) -> list[dict[str, Any]]:
    """The latest, and any older ones that are still running."""
    work.sort(key=lambda each: each.start if isinstance(each, JobRecord) else each.start.time, reverse=True)
    return [
        _job(each) if isinstance(each, JobRecord) else _query(each)
        for position, each in enumerate(work)
        if position < LISTED_JOBS or each.end is None
    ]


def _size(size: int) -> str | None:
    return wording.size(size) if size else None


def _job(job: JobRecord) -> dict[str, Any]:
    cell, sums = cells.cell_of(job), totals([job])
    planned = sums.planned if job.end is None else sum(stage.planned_tasks for stage in job.stages)
    return {
        "kind": "job",
        "id": job.id,
        "title": title_of(job),
        "status": job.status,
        "duration": None if job.seconds is None else wording.duration(job.seconds),
        "tasks": {"done": sums.tasks, "planned": planned},
        "cell": cell and cell._asdict(),
    }


def _query(query: QueryRecord) -> dict[str, Any]:
    cell = cells.cell_of(query.start)
    return {
        "kind": "query",
        "id": query.id,
        "title": query.start.label or f"{cells.action_of(query.start)}()",
        "status": status_of(query),
        "duration": None if query.seconds is None else wording.duration(query.seconds),
        "tasks": None,
        "cell": cell and cell._asdict(),
    }
