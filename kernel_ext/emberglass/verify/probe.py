"""Runs inside the program's process, and writes down what each cell did as a line of JSON.

A kernel loads it as an extension. `python -m emberglass.verify.probe SCRIPT ARGS` runs a script under it.
"""

import __future__

import ast
import json
import os
import sys
from types import ModuleType
from typing import Any

import emberglass
from emberglass.verify.cells import statements
from emberglass_engine import attach, events
from emberglass_engine.bus import bus
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord
from emberglass_engine.sql.events import QueryStart

REPORT_VARIABLE = "EMBERGLASS_VERIFY_REPORT"
STATEMENT_END = "\x1eemberglass-verify\x1e"  # in a script's output


class Probe:
    def __init__(self) -> None:
        self._path = os.environ.pop(REPORT_VARIABLE)
        self._jobs: list[JobRecord] = []
        self._dataframes = False
        history.job_started.subscribe(lambda job: self._jobs.append(job))
        bus.subscribe(self._on_event)

    def _on_event(self, event: events.Event) -> None:
        self._dataframes |= isinstance(event, QueryStart)

    def cell_ended(self, cell: object, error: BaseException | None = None) -> None:
        jobs = [job for job in self._jobs if not job.label]
        # Real Spark also runs jobs for SQL with no query round them, as when it infers a schema.
        in_sql = any(step.call is not None and step.call < 0 for job in jobs for step in job.steps.values())
        report = {
            "cell": cell,
            "engine": attach.chosen_engine(),
            "jobs": list(map(_shape, jobs)),
            "dataframes": self._dataframes or in_sql,
            "error": error and f"{type(error).__name__}: {error}",
        }
        self._jobs, self._dataframes = [], False
        with open(self._path, "a", encoding="utf-8") as file:
            print(json.dumps(report), file=file)


def _shape(job: JobRecord) -> str:
    if job.status != "succeeded":
        return f"{job.action}(): {job.status}"
    # Stages that do not depend on each other are numbered in no fixed order.
    *maps, result = [stage.planned_tasks for stage in job.stages_run] or [0]
    return f"{job.action}(): {' + '.join(map(str, [*sorted(maps), result]))} tasks"


def load_ipython_extension(shell: Any) -> None:
    probe = Probe()

    def cell_ended(result: Any) -> None:
        if result and result.info.store_history:  # a magic's inner cell does not
            probe.cell_ended(result.execution_count)

    shell.events.register("post_run_cell", cell_ended)


def run_script(path: str) -> None:
    probe = Probe()
    emberglass.activate()
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__, sys.path[0] = path, os.path.dirname(path)
    with open(path, "rb") as file:
        source = file.read()
    flags = 0
    for index, statement in enumerate(statements(source, path)):
        ended: BaseException | None = None
        try:
            code = compile(ast.Module([statement], []), path, "exec", flags, dont_inherit=True)
            flags |= code.co_flags & __future__.annotations.compiler_flag
            exec(code, vars(main))
        except (Exception, SystemExit) as error:
            ended = error
        print(STATEMENT_END, end="", file=sys.__stdout__, flush=True)
        probe.cell_ended(index, None if isinstance(ended, SystemExit) and not ended.code else ended)
        if ended:
            return


if __name__ == "__main__":
    del sys.argv[0]
    run_script(sys.argv[0])
