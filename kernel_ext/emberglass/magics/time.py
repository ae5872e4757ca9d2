"""`%time` and `%%time`: IPython's own, followed by what the workers did."""

import ast
import os
from collections.abc import Sequence
from functools import wraps
from types import CodeType
from typing import Any

from emberglass.api.records import timing
from emberglass.notebook.source import Body
from emberglass.views.wording import count, duration
from emberglass_engine.history import history
from emberglass_engine.record import JobRecord


def report(jobs: Sequence[JobRecord]) -> str:
    if not jobs:
        return "No Spark job ran. Only an action, such as count(), starts one."
    spent = timing(jobs)
    cpu = "unknown" if spent.cpu_seconds is None else duration(spent.cpu_seconds)
    lines = [f"Worker CPU time: {cpu}, in {count(spent.tasks, 'task')} of {count(len(jobs), 'job')}"]
    if spent.speedup is not None:
        lines.append(
            f"Parallel speed-up: {spent.speedup:.{1 if spent.speedup >= 0.1 else 2}f}x "
            f"({duration(spent.task_seconds)} of tasks in {duration(spent.seconds)}{_workers(jobs, spent.cores)})"
        )
    used = spent.cache_hits + spent.cache_misses
    lines.append(
        f"Cache hits: {spent.cache_hits} of {count(used, 'partition')}" if used else "Cache hits: none"
    )
    return "\n".join(lines)


def _workers(jobs: Sequence[JobRecord], cores: int | None) -> str:
    if not cores:
        return ""
    if jobs[0].engine != "embedded":
        return f", on {count(cores, 'core')}"
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or cores
    # A task that waits for a core looks longer, which flatters the ratio.
    crowded = f" that share {count(available, 'core')}, so this may overstate it" if cores > available else ""
    return f", on {count(cores, 'worker')}{crowded}"


class _View:
    """An object with some of its attributes replaced."""

    def __init__(self, target: object, **replaced: object) -> None:
        vars(self).update(replaced, _target=target)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)


class _CellCompiler:
    """IPython compiles timed code as "<timed exec>", which would leave cards and errors with no lines."""

    body: Body | None = None

    def __init__(self, shell: Any, header: str | None) -> None:
        self._shell, self._header = shell, header

    def transform_cell(self, code: str) -> str:
        self.body = Body(self._shell, code, self._header)
        return code

    def ast_parse(self, _code: str) -> ast.Module:
        assert self.body
        return self.body.parse()

    def __call__(self, tree: ast.AST, _name: str, mode: str) -> CodeType:
        assert self.body
        return self.body.compile(tree, mode)


def register(shell: Any) -> None:
    original = shell.find_line_magic("time")
    # Another extension's %time is not ours to take apart.
    if not getattr(original, "__module__", "").startswith("IPython."):
        return

    @wraps(original.__func__)
    def time(line: str = "", cell: str | None = None, local_ns: dict[str, Any] | None = None) -> Any:
        compiler = _CellCompiler(shell, header="%%time" if cell else None)
        magics = _View(
            original.__self__, shell=_View(shell, compile=compiler, transform_cell=compiler.transform_cell)
        )
        with history.recording() as jobs:
            try:
                value = original.__func__(magics, line, cell, local_ns)
            except BaseException:
                if jobs:
                    print(report(jobs))
                raise
        print(report(jobs))
        return value

    shell.register_magic_function(time, "line_cell", "time")
